// The state of the page. What the server sends is in `generated/payloads.d.ts`.
// This file is for the type checker only. It has no export, so its types are global.

/**
 * @typedef {{[R in keyof Routes]: Routes[R]["request"] extends {subject: Subject} ? R : never}[keyof Routes]} SubjectRoute
 *
 * @typedef {object} Source A server, or the data inside an exported page.
 * @property {boolean} isLive
 * @property {<R extends keyof Routes>(route: R, request: Routes[R]["request"], signal?: AbortSignal) => Promise<Routes[R]["answer"]>} ask
 * @property {{data: object, color: string}} [notes] The own data that it was exported with.
 */

/**
 * @typedef {{item?: string, value?: ValueId, tensor?: TensorId, operator?: OperatorId}} Picked
 * @typedef {[x: number, y: number, scale: number]} Spot The point at the centre, and the zoom.
 *
 * @typedef {object} View All that a link restores.
 * @property {VersionId | null} model The one that is edited and downloaded.
 * @property {VersionId | null} other The one that it is compared with.
 * @property {boolean} reversed Whether the other is the earlier of the two.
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
 * @property {Record<string, object>} controls The filters, sorts and slices, by their tables.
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
 * @typedef {[label: string, run: () => unknown]} Offer A way on, as a button.
 *
 * @typedef {object} Failure
 * @property {Problem} problem
 * @property {View} view The one that was wanted.
 * @property {Offer[]} [offers]
 *
 * @typedef {object} Remark What the user should know of something that did succeed.
 * @property {string} text
 * @property {string[]} [lines]
 * @property {Finding[]} [findings]
 * @property {Offer[]} [offers]
 *
 * @typedef {object} Decor What is drawn over a sheet, as class names.
 * @property {string} sheet
 * @property {(box: Box) => string} box
 * @property {(box: Box) => string} badge
 * @property {(edge: Edge) => string} edge
 * @property {(label: EdgeLabel) => string} label
 */
