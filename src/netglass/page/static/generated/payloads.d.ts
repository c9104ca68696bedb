/* `make generate` writes this from page/payloads.py, viewer/payloads.py and viewer/routes. */

type Row = [string, string];
type Bounds = [number, number, number, number];
type ValueId = [string, string];
type OperatorId = [string, string, number];
type TensorId = ["named", string] | ["input", string, number] | ["attribute", string, number, number];
type EdgeLabel = [string, number, number, string];
type WeightOrder = "" | "order" | "type" | "values" | "bytes" | "operator" | "storage";
type Link = {
  id: string;
  title: string;
};
type Box = {
  id: string;
  kind: string;
  title: string;
  category: string;
  parent: string;
  bounds: [number, number, number, number];
  lines?: Array<string>;
  group?: boolean;
  family?: boolean;
  faint?: boolean;
  share?: number;
  heat?: number;
  change?: string;
  value?: [string, string];
};
type Edge = {
  source: string;
  target: string;
  value: [string, string];
  type: string;
  line: string;
  head: string;
  faint: boolean;
  former: boolean;
  bounds: [number, number, number, number];
};
type Legend = {
  title: string;
  steps: Array<string>;
};
type Sheet = {
  width: number;
  height: number;
  sideways: boolean;
  path: Array<Link>;
  boxes: Array<Box>;
  frames: Array<Box>;
  edges: Array<Edge>;
  stubs: Array<[string, string]>;
  labels: Array<[string, number, number, string]>;
  legend: Legend | null;
  open?: Array<string>;
  shut?: Array<string>;
};
type Lineage = {
  parents: Array<[string, string]>;
  unnamed: Array<string>;
};
type Term = {
  keys: Array<string>;
  pattern: string;
  isTyped?: boolean;
};
type Query = {
  text: string;
  terms: Array<Term>;
};
type Result = {
  kind: string;
  name: string;
  note: string;
  item: string;
};
type Results = {
  first: Array<Result>;
  total: number;
  hasNodes: boolean;
};
type End = {
  id: string;
  name: string;
  type: string;
  notes: Array<string>;
};
type Overview = {
  name: string;
  format: string;
  nodes: number;
  figures: Array<[string, string]>;
  rows: Array<[string, string]>;
  metadata: Array<[string, string]>;
  inputs: Array<End>;
  outputs: Array<End>;
  inputCount: number;
  outputCount: number;
  operators: Array<[string, number]>;
  symbols: Array<string>;
  bodies: Array<Link>;
  subgraphs: Array<Link>;
  vectors: Array<string>;
};
type Value = {
  name: string;
  type: string;
  rows: Array<[string, string]>;
  position?: number;
  value?: [string, string];
  producer?: Link;
  consumers?: Array<Link>;
  role?: string;
  scale?: string;
  tensor?: ["named", string] | ["input", string, number] | ["attribute", string, number, number];
};
type Port = {
  name: string;
  values: Array<Value>;
};
type Attribute = {
  name: string;
  type: string;
  value: string;
  text: string | null;
  given: boolean;
  isDefault: boolean;
  default?: string;
  note?: string;
  doc?: string;
  graphs?: Array<Link>;
  tensors?: Array<["named", string] | ["input", string, number] | ["attribute", string, number, number]>;
};
type NodeFacts = {
  name: string;
  category: string;
  attributes: Array<Attribute>;
  unset: Array<[string, string]>;
  metadata: Array<[string, string]>;
  operator: [string, string, number] | null;
};
type Item = {
  id: string;
  kind: string;
  title: string;
  path: Array<Link>;
  change: string;
  changes: Array<string>;
  rows: Array<[string, string]>;
  inputs: Array<Port>;
  outputs: Array<Port>;
  node?: NodeFacts;
  members?: Array<Link>;
};
type Tensor = {
  name: string;
  role: string;
  layer: string;
  type: string;
  shape: Array<string>;
  rows: Array<[string, string]>;
  consumers: Array<Link>;
  exponents: Array<number>;
};
type Slot = {
  name: string;
  type: string;
  option: string;
};
type Prose = {
  text: string;
  notes: Record<string, Record<string, string>>;
  examples: Array<[string, string]>;
};
type Operator = {
  name: string;
  version: string;
  url: string;
  inputs: Array<Slot>;
  outputs: Array<Slot>;
  attributes: Array<Slot>;
  constraints: Array<[string, string]>;
  prose?: Prose | null;
};
type Weight = {
  name: string;
  order: string;
  role: string;
  type: string;
  values: number;
  bytes: number;
  storage: string;
  layer: string;
  node: string;
  consumer: string;
  operator: string;
};
type Weights = {
  rows: Array<Weight>;
  count: number;
  values: number;
  bytes: number;
  constants: boolean | null;
};
type Change = {
  id: string;
  title: string;
  change: string;
  lines: Array<string>;
};
type WeightChange = {
  name: string;
  twin: string;
  layer: string;
  types: string;
  figures: Array<number | string | null>;
};
type Comparison = {
  headline: string;
  story: Array<[string, Array<string>]>;
  changes: Array<Change>;
  weights: Array<WeightChange>;
};
type Export = {
  version: string;
  theme: string;
  overview: Overview;
  entries: Array<[Result, Array<[string, string]>]>;
  flows: Array<[string, string, string]>;
  weights: Array<Weight>;
  constants: boolean | null;
  comparison: Comparison | null;
  sheets: Array<[string, Sheet]>;
  items: Array<[string, Item]>;
  tensors: Array<[["named", string] | ["input", string, number] | ["attribute", string, number, number], Tensor]>;
  operators: Array<[[string, string, number], Operator]>;
  notes: unknown;
};
type VersionId = number & { readonly isVersionId: true };
type Problem = {
  message: string;
  where?: string;
  detail?: string;
  help?: string;
  needs?: "" | "key" | "member" | "data" | "force" | "newer";
  members?: Array<string>;
  model?: VersionId;
};
type OpenFile = {
  name: string;
  member: string;
  latest: VersionId;
};
type Version = {
  document: number;
  base: VersionId;
  edits: number;
  previous: VersionId | null;
};
type Status = {
  release: string;
  given: number;
  dims: Record<string, number>;
  documents: Array<OpenFile>;
  versions: Array<Version>;
  largestUpload: number;
  activity: string;
};
type Files = {
  identity: string;
  missing: Array<string>;
  members: Array<string>;
  member: string;
};
type Uploaded = {
  opened: Array<VersionId>;
  completed: [VersionId, VersionId] | null;
};
type Subject = {
  models: Array<VersionId>;
  dims: Record<string, number>;
  body: string;
  grouping: string;
  hidden: Array<string>;
  costed: boolean;
};
type Captions = {
  weights: boolean;
  attributes: boolean;
  attribute_filter: string;
  names: boolean;
  ports: boolean;
  edges: string;
};
type Layout = {
  start: string;
  open: Array<string>;
  shut: Array<string>;
  inside: string;
  sideways: boolean;
  color: string | null;
  captions: Captions;
  reveal?: string;
  within?: string;
};
type Finding = {
  code: string;
  severity: string;
  message: string;
  where: string;
  fix: string;
  fixable: boolean;
  excerpt: Array<string>;
  items: Array<string>;
  groups: Array<string>;
};
type Placement = {
  taken: Array<string>;
  elsewhere: Array<string>;
  partitions: number;
};
type CheckReport = {
  target: string;
  caveats: Array<string>;
  placement: Placement | null;
  counts: Record<string, number>;
  totals: Record<string, number>;
  findings: Array<Finding>;
};
type EditRequest = {
  flag: string;
  ids?: Array<string>;
  tensor?: ["named", string] | ["input", string, number] | ["attribute", string, number, number];
  parts?: Array<string>;
  other?: VersionId;
  settings?: Array<Array<string>>;
  samples?: string;
  target?: string;
  force?: boolean;
};
type Edit = {
  changes: Array<string>;
  findings: Array<Finding>;
};
type Edits = {
  edits: Array<Edit>;
  command: string;
};
type Statistics = {
  rows: Array<[string, string]>;
  histogram: Array<number>;
  range: [number, number];
};
type Times = {
  microseconds: Array<[string, number]>;
  traced: number;
  summary: string;
};
type SnrPoint = {
  id: string;
  title: string;
  snr: number;
  text: string;
};
type Accuracy = {
  sentences: Array<string>;
  outputs: Array<[string, string]>;
  culprit: string | null;
  overflow: string | null;
  points: Array<SnrPoint>;
  layers: Array<SnrPoint>;
};
interface Routes {
  accuracy: { request: { subject: Subject }; answer: Accuracy };
  comparison: { request: { subject: Subject }; answer: Comparison };
  discard: { request: { model: VersionId }; answer: VersionId };
  earlier_values: { request: { subject: Subject; id: string }; answer: Array<string> };
  edit: { request: { subject: Subject; request: EditRequest; model: VersionId }; answer: VersionId };
  edits: { request: { model: VersionId }; answer: Edits };
  example: { request: {  }; answer: VersionId };
  files: { request: { model: VersionId }; answer: Files };
  findings: { request: { subject: Subject; target: string; scan: boolean }; answer: CheckReport };
  item: { request: { subject: Subject; id: string }; answer: Item };
  layout_file: { request: { subject: Subject; layout: Layout }; answer: string };
  lineage: { request: { subject: Subject; ids: Array<string> }; answer: Lineage };
  matches: { request: { subject: Subject; query: Query }; answer: Array<string> };
  matching: { request: { subject: Subject; query: Query; among: Array<string> }; answer: Array<string> };
  measure: { request: { subject: Subject }; answer: Times };
  member: { request: { model: VersionId; name: string }; answer: VersionId };
  model_file: { request: { model: VersionId }; answer: string };
  npy: { request: { subject: Subject; tensor: ["named", string] | ["input", string, number] | ["attribute", string, number, number] }; answer: string };
  operator: { request: { operator: [string, string, number] }; answer: Operator };
  overview: { request: { subject: Subject }; answer: Overview };
  page_file: { request: { subject: Subject; layout: Layout; notes: unknown }; answer: string };
  passes: { request: {  }; answer: Array<[string, string]> };
  remote: { request: { url: string }; answer: VersionId };
  replay: { request: { model: VersionId; may_skip: boolean }; answer: VersionId };
  search: { request: { subject: Subject; query: Query; kinds: Array<string>; most: number }; answer: Results };
  sheet: { request: { subject: Subject; layout: Layout }; answer: Sheet };
  statistics: { request: { subject: Subject; tensor: ["named", string] | ["input", string, number] | ["attribute", string, number, number] }; answer: Statistics };
  status: { request: {  }; answer: Status };
  targets: { request: { subject: Subject }; answer: Array<string> };
  tensor: { request: { subject: Subject; tensor: ["named", string] | ["input", string, number] | ["attribute", string, number, number] }; answer: Tensor };
  text: { request: { subject: Subject; tensor: ["named", string] | ["input", string, number] | ["attribute", string, number, number]; real: boolean }; answer: string };
  trace: { request: { subject: Subject; ids: Array<string>; value: [string, string] | null; way: string; among: Array<string> }; answer: Array<string> };
  trace_profile: { request: { subject: Subject; events: Array<unknown> }; answer: Times };
  unlock: { request: { model: VersionId; key: Array<number> }; answer: VersionId };
  uploaded: { request: { batch: string; shown: Array<VersionId>; may_open: boolean }; answer: Uploaded };
  weights: { request: { subject: Subject; query: Query; constants: boolean | null; order: "" | "order" | "type" | "values" | "bytes" | "operator" | "storage"; sign: number; span: [number, number] }; answer: Weights };
  window: { request: { subject: Subject; tensor: ["named", string] | ["input", string, number] | ["attribute", string, number, number]; corner: Array<number>; counts: Array<number>; real: boolean }; answer: Array<string> };
}
