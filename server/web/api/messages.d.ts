// The parts of proto/akin/v1 that the page reads, as JSON. A 64-bit integer is a string.

type Verdict = "VERDICT_SAME" | "VERDICT_DIFFERENT" | "VERDICT_SKIP" | "VERDICT_RETRACTED";

interface Token {
  name: string;
  displayName: string;
  role: string;
  annotator: string;
  campaigns: string[];
  expireTime?: string;
  secret: string;
}

interface Column {
  name: string;
  type: string;
  role: string;
  shown: boolean;
  width: number;
  note: string;
}

interface Dataset {
  name: string;
  displayName: string;
  rowCount: string;
  columns: Column[];
  notes: string[];
}

interface Cell {
  column: string;
  type: string;
  text: string;
  missing: boolean;
  truncated: boolean;
}

interface Row {
  index: string;
  id: string;
  cells: Cell[];
}

interface Method {
  name: string;
  summary: string;
  choosesClusters: boolean;
  options: { name: string; type: string; description: string }[];
}

interface Job {
  name: string;
  dataset: string;
  method: string;
  features?: object;
  state: string;
  progress?: { stage: string; fraction: number };
  error?: { message: string };
  result: string;
  computeSeconds: number;
}

interface CampaignProgress {
  answerCount: string;
  neighborhoodCount: number;
  openConflictCount: number;
  movement: number;
  estimatedAccuracy: number;
}

interface Campaign {
  name: string;
  displayName: string;
  dataset: string;
  datasetRevision: string;
  instructions: string;
  budget: string;
  state: string;
  progress: CampaignProgress;
  curve: CampaignProgress[];
  createTime: string;
}

interface Question {
  left: Row;
  right: Row;
}

interface QuestionBatch {
  questions: Question[];
  state: string;
}

interface Constraint {
  id: string;
  left: string;
  right: string;
  verdict: Verdict;
  source: string;
  annotator: string;
  replacedBy: string;
  overruled: boolean;
}

interface Conflict {
  overruled: Constraint;
  chain: Constraint[];
  settled: boolean;
}

interface Annotator {
  name: string;
  answerCount: string;
  checkedCount: string;
  estimatedErrorRate: number;
}

interface Cluster {
  id: number;
  displayName: string;
  size: string;
  typicalRows: string[];
  traits: { column: string; term: string; phrase: string }[];
}

interface Result {
  name: string;
  dataset: string;
  source: string;
  notes: string[];
  rowCount: string;
  clusterCount: number;
  clusters: Cluster[];
  metrics: { silhouette: number };
  agreement?: { accuracy: number };
}

interface Layout {
  rows: string[];
  x: number[];
  y: number[];
  clusters: number[];
}
