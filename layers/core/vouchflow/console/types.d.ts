// The names that the console's JSDoc uses. This file is for the type checker, and is not served.

type Child = Node | string | number | false | null | undefined | Child[];
type Props = Record<string, any>;
type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

/** A page gives its content once it has loaded. `signal` ends when the person leaves it. */
type Page = (visit: { id: string; query: URLSearchParams; me: Me; signal: AbortSignal }) => Promise<Child>;

interface RequestOptions {
  body?: unknown;
  query?: Record<string, unknown>;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** A mention, with its kind. */
interface Finding extends Mention {
  kind: TraceEvidence["kind"];
}

interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context?: { source?: string }) => unknown): any;
  rawJSON(text: string): unknown;
}
