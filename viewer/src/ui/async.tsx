import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";

export interface Outcome<T> {
  done: boolean;
  value?: T;
  error?: string;
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

/** Runs the job whenever an input changes. An answer to earlier inputs is never shown. */
export function useAsync<T>(job: () => Promise<T>, inputs: unknown[]): Outcome<T> {
  const [, redraw] = useState({});
  return useMemo(() => {
    const attempt: { outcome: Outcome<T> } = { outcome: { done: false } };
    void job()
      .then(
        (value) => (attempt.outcome = { done: true, value }),
        (error: unknown) => (attempt.outcome = { done: true, error: messageOf(error) }),
      )
      .then(() => redraw({}));
    return attempt;
  }, inputs).outcome;
}

export function Loading({ text = "Loading", share }: { text?: string; share?: number }) {
  return (
    <div class="state" role="status" aria-busy="true">
      {share === undefined ? <div class="spinner" /> : <progress value={share} />}
      <p>{text}</p>
    </div>
  );
}

export function Failure({ text }: { text: string }) {
  return (
    <div class="state failure" role="alert">
      <h2>This cannot be shown</h2>
      <p>{text}</p>
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

interface WhenProps<T> {
  outcome: Outcome<T>;
  waiting?: string;
  children: (value: T) => ComponentChildren;
}

export function When<T>({ outcome, waiting, children }: WhenProps<T>) {
  if (outcome.error !== undefined) return <Failure text={outcome.error} />;
  return outcome.done ? <>{children(outcome.value as T)}</> : <Loading text={waiting} />;
}
