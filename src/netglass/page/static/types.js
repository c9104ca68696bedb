// The data that `page` and `viewer/routes.py` give, and the state of the page.
// This file is for the type checker only. It has no export, so its types are global.

/**
 * @typedef {[x: number, y: number, width: number, height: number]} Bounds
 * @typedef {[label: string, text: string]} Row
 * @typedef {{id: string, title: string}} Link
 * @typedef {[maker: string, name: string]} ValueId
 * @typedef {(string | number)[]} TensorId
 * @typedef {[domain: string, name: string, version: number]} OperatorId
 * @typedef {[flag: string, text: string]} Edit
 * @typedef {{message: string, where?: string, detail?: string, help?: string, needs?: string}} Problem
 */

/**
 * @typedef {object} Box A node, a pill, a closed group, or the frame of an open one.
 * @property {string} id
 * @property {string} kind
 * @property {string} title
 * @property {string} category
 * @property {string} parent
 * @property {Bounds} bounds
 * @property {string[]} [lines]
 * @property {boolean} [group]
 * @property {boolean} [faint]
 * @property {number} [share]
 * @property {number} [heat]
 * @property {string} [change]
 * @property {ValueId} [value] What a pill at the edge of an entered group stands for.
 *
 * @typedef {object} Edge
 * @property {string} from
 * @property {string} to
 * @property {ValueId} value
 * @property {string} type
 * @property {string} line
 * @property {string} head
 * @property {boolean} faint
 * @property {boolean} former Whether only the first of two models has it.
 * @property {Bounds} bounds
 *
 * @typedef {[text: string, x: number, y: number]} Label
 * @typedef {{title: string, steps: string[]}} Legend
 *
 * @typedef {object} Sheet
 * @property {number} width
 * @property {number} height
 * @property {boolean} sideways
 * @property {Link[]} path
 * @property {Box[]} boxes
 * @property {Box[]} frames
 * @property {Edge[]} edges
 * @property {[from: string, to: string][]} stubs
 * @property {Label[]} labels
 * @property {Legend | null} legend
 * @property {string[]} [open]
 * @property {string[]} [shut]
 */

/**
 * @typedef {{id: string, name: string, type: string, notes: string[]}} End
 *
 * @typedef {object} Overview
 * @property {string} name
 * @property {string} format
 * @property {Row[]} figures
 * @property {Row[]} rows
 * @property {Row[]} metadata
 * @property {End[]} inputs
 * @property {End[]} outputs
 * @property {[string, number][]} operators
 * @property {string[]} symbols
 * @property {[path: string, name: string][]} bodies
 * @property {[id: string, title: string][]} subgraphs
 * @property {string[]} missing
 * @property {string[]} members
 * @property {string | null} member
 * @property {string[]} vectors
 *
 * @typedef {object} Value
 * @property {string} name
 * @property {string} type
 * @property {Row[]} rows
 * @property {ValueId} [value]
 * @property {Link} [maker]
 * @property {Link[]} [readers]
 * @property {string} [role]
 * @property {TensorId | null} [tensor]
 *
 * @typedef {{name: string, values: Value[]}} Port
 *
 * @typedef {object} Attribute
 * @property {string} name
 * @property {string} type
 * @property {string} value
 * @property {boolean} given
 * @property {boolean} isDefault
 * @property {string | null} [default]
 * @property {string | null} text The value as it would be typed, if it can be.
 * @property {string} [note]
 * @property {string} [doc]
 * @property {Link[]} [graphs]
 * @property {TensorId[]} [tensors]
 *
 * @typedef {object} Item
 * @property {string} id
 * @property {string} kind
 * @property {string} title
 * @property {Link[]} path
 * @property {Row[]} rows
 * @property {Port[]} inputs
 * @property {Port[]} outputs
 * @property {string} [category]
 * @property {Attribute[]} [attributes]
 * @property {Row[]} [metadata]
 * @property {OperatorId | null} [operator]
 * @property {Link[]} [members]
 * @property {string} change
 * @property {string[]} changes
 *
 * @typedef {object} Tensor
 * @property {string} name
 * @property {string} role
 * @property {string[]} shape As text, since a size may not fit a double.
 * @property {Row[]} rows
 * @property {Row[]} metadata
 * @property {Link[]} readers
 * @property {boolean} scaled
 *
 * @typedef {object} Weight
 * @property {string} name
 * @property {string} role
 * @property {string} type
 * @property {number} values
 * @property {number} bytes
 * @property {string} storage
 * @property {Link[]} readers
 *
 * @typedef {{name: string, type: string, option: string}} Slot
 *
 * @typedef {object} Operator
 * @property {string} name
 * @property {string} version
 * @property {string} url
 * @property {Slot[]} inputs
 * @property {Slot[]} outputs
 * @property {Slot[]} attributes
 * @property {Row[]} constraints
 * @property {string} [text]
 * @property {Record<string, Record<string, string>>} [notes]
 * @property {Row[]} [examples]
 *
 * @typedef {object} Index
 * @property {[id: string, kind: string, title: string, parent: number, words: string][]} items
 * @property {[source: number, target: number, value: string, type: string][]} flows
 *
 * @typedef {object} Finding
 * @property {string} code
 * @property {string} severity
 * @property {string} message
 * @property {string} where
 * @property {string} fix
 * @property {boolean} fixable
 * @property {string[]} excerpt
 * @property {string[]} items The nodes or pills at fault.
 * @property {string[]} groups The groups around those.
 *
 * @typedef {object} CheckReport
 * @property {string} target
 * @property {string[]} targets
 * @property {Record<string, number>} counts By severity.
 * @property {Record<string, number>} totals By code, with those that are not listed.
 * @property {Finding[]} findings
 *
 * @typedef {{id: string, title: string, change: string, lines: string[]}} Change
 * @typedef {{name: string, twin: string, types: string, figures: (number | string | null)[]}} WeightChange
 * @typedef {{headline: string, story: [string, string[]][], changes: Change[], weights: WeightChange[]}} Comparison
 *
 * @typedef {object} Status
 * @property {string} version
 * @property {number} given
 * @property {Record<string, number>} dims
 * @property {{name: string, revision: number}[]} documents
 * @property {number} largestUpload
 *
 * @typedef {object} Answers What each route gives.
 * @property {Status} status
 * @property {Overview} overview
 * @property {Sheet} sheet
 * @property {Index} index
 * @property {Item} item
 * @property {Operator} operator
 * @property {Weight[]} weights
 * @property {Tensor} tensor
 * @property {{rows: Row[], histogram: number[], range: [number, number]}} statistics
 * @property {{cells: string[][]}} window
 * @property {{text: string}} text
 * @property {CheckReport} findings
 * @property {Comparison} comparison
 * @property {{changes: string[], command: string}} edited
 * @property {Edit} edit_for
 * @property {number[]} uploaded
 * @property {number[]} example
 * @property {null} reopen
 * @property {string} npy
 * @property {string} picture
 * @property {string} model_file
 *
 * @typedef {object} Source A server, or the data inside an exported page.
 * @property {boolean} isLive
 * @property {<R extends keyof Answers>(route: R, request?: object) => Promise<Answers[R]>} ask
 */

/**
 * @typedef {{item?: string, value?: ValueId, tensor?: TensorId, operator?: OperatorId}} Picked
 * @typedef {[x: number, y: number, scale: number]} Spot The point at the centre, and the zoom.
 *
 * @typedef {object} View All that a link restores.
 * @property {number | null} doc
 * @property {number | null} other
 * @property {Edit[]} edits
 * @property {number} revision That of the file on which the edits were made.
 * @property {Record<string, number>} dims
 * @property {string} body
 * @property {string} grouping
 * @property {string[]} hidden
 * @property {string} start
 * @property {string[]} open
 * @property {string[]} shut
 * @property {string} inside
 * @property {string} color
 * @property {boolean} sideways
 * @property {boolean} weights
 * @property {boolean} attributes
 * @property {string} filter
 * @property {boolean} names
 * @property {boolean} ports
 * @property {string} edges
 * @property {string} tab
 * @property {string} target
 * @property {boolean} scan
 * @property {Picked | null} pick
 * @property {string[]} also The other nodes of a selection.
 * @property {string} trace
 * @property {Spot | null} at
 *
 * @typedef {object} Move How to get from one view to the next.
 * @property {boolean} [replace] Leave no entry in the history.
 * @property {string} [reveal] Open the groups on the way to this item, and bring it into view.
 * @property {string} [within] Open this group and all in it.
 * @property {string} [anchor] Keep this box where it is on the screen.
 * @property {boolean} [home] Go to the start of the sheet.
 * @property {boolean} [restore] Go to the view's spot.
 *
 * @typedef {object} Decor What is drawn over a sheet, as class names.
 * @property {string} sheet
 * @property {(box: Box) => string} box
 * @property {(box: Box) => string} badge
 * @property {(edge: Edge) => string} edge
 */
