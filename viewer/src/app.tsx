import type { ComponentChildren } from "preact";
import {
  useEffect,
  useErrorBoundary,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "preact/hooks";
import { Doc } from "./data/doc";
import type { DocumentStatus } from "./data/protocol";
import type { Source } from "./data/source";
import { distinctNames, fileName } from "./format";
import { pagesOf } from "./pages/pages";
import { FRESH, useUrlState } from "./state";
import { Failure, Loading, messageOf, useAsync } from "./ui/async";
import { Help } from "./ui/keys";
import { useRestoredScroll } from "./ui/scrolling";
import { TableMemory } from "./ui/table_memory";
import { useTheme } from "./ui/theme";

const POLL_MS = 200;

/** The documents, followed until all are ready. */
function useStatus(source: Source) {
  const [documents, setDocuments] = useState<DocumentStatus[]>([]);
  const [error, setError] = useState<string>();
  useMemo(() => {
    const poll = async () => {
      const all = (await source.ask<{ documents: DocumentStatus[] }>("status"))?.documents ?? [];
      setDocuments(all);
      if (all.every((each) => each.stage === "ready")) return;
      await new Promise((resume) => setTimeout(resume, POLL_MS));
      await poll();
    };
    poll().catch((failure: unknown) => setError(messageOf(failure)));
  }, [source]);
  return { documents, error };
}

function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (!error) return <>{children}</>;
  return <Failure text={`The report is not as igt writes them: ${messageOf(error)}`} />;
}

function waitingFor(status: DocumentStatus | undefined) {
  if (!status || status.stage === "ready") return <Loading />;
  const verb = status.stage === "indexing" ? "Indexing" : "Summarising";
  return <Loading text={`${verb} ${status.name}`} share={status.progress} />;
}

export function App({ source }: { source: Source }) {
  const { state, update, note, visits } = useUrlState();
  const themeButton = useTheme();
  const { documents, error } = useStatus(source);
  const opened = useMemo(() => new Map<number, Promise<Doc>>(), []);
  const [revision, setRevision] = useState(0);
  const open = (id: number) => {
    const status = documents[id];
    if (status?.stage !== "ready") return Promise.reject(new Error("That file is not ready."));
    const doc = opened.get(id) ?? Doc.load(source, id, status);
    opened.set(id, doc);
    return doc;
  };
  const useDoc = (id?: number) => {
    const isReady = id !== undefined && documents[id]?.stage === "ready";
    return useAsync(async () => (isReady ? open(id) : undefined), [id, isReady, revision]);
  };
  const id = state.doc in documents ? state.doc : 0;
  const baseId = state.base !== id && (state.base ?? -1) in documents ? state.base : undefined;
  const [own, other] = [useDoc(id), useDoc(baseId)];
  const [doc, base] = [own.value, other.value];
  const name = fileName(documents[id]?.name ?? "");
  useEffect(() => {
    document.title = name ? `${name} · igt` : "igt";
  }, [name]);

  const explain = async () => {
    if (!doc) return;
    opened.set(id, Promise.resolve(await Doc.load(source, id, doc.status, "explain")));
    setRevision((count) => count + 1);
  };
  const pages = doc
    ? pagesOf(
        doc,
        base,
        documents.filter((_, i) => i !== id),
      )
    : [];
  const [key, , Page] = pages.find(([each]) => each === state.page) ?? pages[0] ?? [];
  const go = (page: string) => {
    if (!["compare", "both"].includes(page) || baseId !== undefined)
      return update({
        page,
        base: baseId,
        ...(page !== key && { zoom: undefined, weight: undefined }),
      });
    const peer = documents.findIndex((each, i) => i !== id && each.is_trace === doc?.hasTrace);
    // A page of several traces opens with their sum, which is no run to compare.
    const isSum = id === 0 && peer < 0 && documents.length > 2;
    const pair = isSum ? [1, 2] : [id, peer >= 0 ? peer : id === 0 ? 1 : 0];
    // As in igt diff, the file that was named first is the baseline.
    const later = Math.max(...pair);
    update({ ...(later === id ? {} : FRESH), page, doc: later, base: Math.min(...pair) });
  };
  const names = distinctNames(documents.map((each) => each.name));
  const main = useRef<HTMLElement>(null);
  const isRestoring = useRestoredScroll(main, state.scroll ?? 0, [visits, doc, base, key]);
  // A link that led here is gone, and the keyboard would start again at the top.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [key]);
  const failure = error ?? own.error ?? other.error;
  return (
    <>
      <header class="bar">
        <b class="logo">igt</b>
        {documents.length > 1 ? (
          <select
            aria-label="File"
            value={id}
            onChange={({ currentTarget: { value } }) =>
              update({ ...FRESH, doc: Number(value), base: baseId === Number(value) ? id : baseId })
            }
          >
            {names.map((each, i) => (
              <option value={i}>{each}</option>
            ))}
          </select>
        ) : (
          <span class="file" title={documents[id]?.name}>
            {name}
          </span>
        )}
        <nav>
          {pages.map(([each, title]) => (
            <button aria-current={each === key ? "page" : undefined} onClick={() => go(each)}>
              {title}
            </button>
          ))}
        </nav>
        {documents.length > 1 && doc?.kind === "report" && (
          <select
            aria-label="Baseline"
            value={baseId ?? ""}
            onChange={({ currentTarget: { value } }) =>
              update({ base: value ? Number(value) : undefined })
            }
          >
            <option value="">No baseline</option>
            {names.map((each, i) => i !== id && <option value={i}>Baseline: {each}</option>)}
          </select>
        )}
        {themeButton}
        <Help />
      </header>
      <main
        key={`${id} ${key}`}
        ref={main}
        tabIndex={-1}
        onScroll={({ currentTarget }) =>
          isRestoring.current || note({ scroll: Math.round(currentTarget.scrollTop) || undefined })
        }
      >
        {failure !== undefined ? (
          <Failure text={failure} />
        ) : doc && Page !== undefined && (base || baseId === undefined) ? (
          <Guarded>
            <TableMemory.Provider
              value={{ kept: state.tables, keep: (tables) => update({ tables }) }}
            >
              <Page {...{ doc, base, state, update, open, explain }} />
            </TableMemory.Provider>
          </Guarded>
        ) : (
          waitingFor(documents[doc ? (baseId ?? id) : id])
        )}
      </main>
    </>
  );
}
