// The parts of the API's replies that the console reads. A test holds them against the OpenAPI document.

type Status =
  | "pending"
  | "queued"
  | "running"
  | "waiting"
  | "succeeded"
  | "failed"
  | "skipped"
  | "cancelled"
  | "interrupted";

interface Failure {
  code: string;
  message: string;
}

interface Problem {
  path: string;
  message: string;
  line: number | null;
  column: number | null;
}

interface Me {
  name: string;
  role: "user" | "admin";
  permissions: string[];
}

interface ProviderHealth {
  status: "healthy" | "degraded" | "unhealthy";
  lastError: Failure | null;
}

interface ProviderStatus {
  name: string;
  title: string;
  capabilities: string[];
  model: string | null;
  configured: boolean;
  missing: string[];
  isMock: boolean;
  health: ProviderHealth | null;
}

interface CapabilityOffer {
  name: string;
  description: string;
  available: boolean;
  allowedForCaller: boolean;
  providers: string[];
  isMock: boolean;
  message: string | null;
}

interface ProviderListing {
  providers: ProviderStatus[];
  capabilities: CapabilityOffer[];
}

interface ProbeResult {
  provider: string;
  status: "ok" | "failed" | "unsupported";
  message: string;
  latencyMs: number | null;
}

interface Readiness {
  capability: string;
  available: boolean;
  provider: string | null;
  isMock: boolean;
  message: string | null;
}

interface Validation {
  errors: Problem[];
  warnings: Problem[];
  readiness: Readiness[];
}

interface Draft {
  definition: any;
  validation: Validation;
}

interface Starter {
  name: string;
  title: string;
  description: string;
  text: string;
}

interface Workflow {
  id: string;
  name: string;
  version: number;
  owner: string;
  definition: Record<string, any>;
  updatedAt: string;
}

interface Approval {
  message: string;
  data: unknown;
  expiresAt: string;
}

interface Usage {
  inputTokens: number;
  outputTokens: number;
}

interface CallRecord {
  capability: string;
  provider: string;
  model: string | null;
  isMock: boolean;
  latencyMs: number;
  attempts: number;
  usage: Usage | null;
  costUsd: number | null;
  error: Failure | null;
}

interface Step {
  id: string;
  capability: string;
  dependsOn: string[];
  status: Status;
  provider: string | null;
  model: string | null;
  attempts: number;
  repairs: number;
  fallbacks: { provider: string; error: Failure }[];
  startedAt: string | null;
  finishedAt: string | null;
  durationMs: number | null;
  output: unknown;
  outputUrl: string | null;
  error: Failure | null;
  skipReason: "dependency_failed" | "condition_false" | null;
  approval: Approval | null;
  elements: { total: number; done: number; failed: number } | null;
  verificationId: string | null;
  verification: { passed: boolean; summary: string } | null;
  usage: Usage | null;
  costUsd: number | null;
  reused: boolean;
  isMock: boolean;
}

interface StepDetail extends Step {
  index: number | null;
  input: unknown;
  inputUrl: string | null;
  calls: CallRecord[];
  items: { index: number; status: Status; verification: Step["verification"] }[];
}

interface ExecutionSummary {
  id: string;
  workflowId: string;
  workflowVersion: number;
  workflowName: string;
  owner: string;
  status: Status;
  revision: number;
  trigger: "api" | "schedule" | "step_functions";
  resumedFrom: string | null;
  error: Failure | null;
  costUsd: number | null;
  isMock: boolean;
  createdAt: string;
  startedAt: string | null;
  finishedAt: string | null;
}

interface Execution extends ExecutionSummary {
  input: Record<string, unknown>;
  output: unknown;
  outputUrl: string | null;
  stateMachineUrl: string | null;
  steps: Step[];
}

interface Match {
  sourceStep: string | null;
  source: string | null;
  path: string;
  start: number;
  excerpt: string;
  excerptStart: number;
  excerptEnd: number;
  url: string | null;
  title: string | null;
}

interface Mention {
  text: string;
  path: string;
  inKey: boolean;
  start: number;
  end: number;
  match: Match | null;
}

interface TraceEvidence {
  kind: "citation" | "quotation" | "figure";
  found: number;
  mentions: Mention[];
}

interface ValueEvidence {
  kind: "value";
  values: { path: string; passed: boolean; value: string | null }[];
}

interface SchemaEvidence {
  kind: "schema";
  violations: { path: string; message: string }[];
}

interface Check {
  type: string;
  path: string;
  negated: boolean;
  passed: boolean;
  message: string;
  evidence: TraceEvidence | ValueEvidence | SchemaEvidence | null;
}

interface Tally {
  total: number;
  passed: number;
}

interface Assessment {
  structuralConformance: "passed" | "failed" | "not_checked";
  summary: string;
  tallies: Partial<Record<"schema" | "criterion" | "tracing" | TraceEvidence["kind"], Tally>>;
}

interface Verification {
  executionId: string;
  stepId: string;
  index: number | null;
  passed: boolean;
  required: boolean;
  isMock: boolean;
  checks: Check[];
  assessment: Assessment;
  rounds: { output: unknown; checks: Check[] }[];
}

interface Schedule {
  id: string;
  cron: string;
  timezone: string;
  input: Record<string, unknown>;
  enabled: boolean;
  webhookUrl: string | null;
  nextRunAt: string | null;
  recentTicks: { at: string; executionId: string | null; skipped: Failure | null }[];
}

interface Token {
  id: string;
  name: string;
  role: Me["role"];
  source: "store" | "settings";
  createdAt: string | null;
}

interface NewToken extends Token {
  token: string;
}

interface AuditEvent {
  at: string;
  actor: string;
  action: string;
  target: string | null;
  requestId: string;
  details: Record<string, unknown>;
}

interface Latency {
  p95Ms: number | null;
}

interface ProviderMetrics {
  provider: string;
  capability: string;
  calls: number;
  errors: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  unpricedCalls: number;
  isMock: boolean;
  latency: Latency;
}

interface Hour {
  start: string;
  requests: number;
  serverErrors: number;
  httpLatency: Latency;
  calls: number;
  callErrors: number;
  callLatency: Latency;
  costUsd: number;
  executions: Partial<Record<Status, number>>;
}

interface Metrics {
  http: { requests: number; latency: Latency };
  providers: ProviderMetrics[];
  executions: Partial<Record<Status | "started", number>>;
  users: { owner: string; executions: number; costUsd: number }[];
  costUsd: number;
  hours: Hour[];
}
