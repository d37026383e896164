import { distinctNames } from "../format";
import { Workspace } from "../timeline/workspace";
import { Empty, useAsync, When } from "../ui/async";
import { EvidenceBar } from "./advice";
import { type PageProps, usePinned } from "./page";

/** The document's timeline, over its baseline's where they are `sideBySide`. */
export function TimelinePage(props: PageProps & { sideBySide?: boolean }) {
  const { doc, state, update } = props;
  const base = props.sideBySide ? props.base : undefined;
  const pinned = usePinned(props)?.event;
  const outcome = useAsync(() => Promise.all([doc.trace(), base?.trace()]), [doc, base]);
  return (
    <When outcome={outcome} waiting="Loading the timeline">
      {([trace, other]) => {
        if (trace.layout.lanes.length === 0) {
          return (
            <Empty>
              This trace has no events: the program made no GPU call that was recorded. igt doctor
              says what can be recorded on a machine.
            </Empty>
          );
        }
        const [caption, ofBase] = distinctNames([doc.status.name, base?.status.name ?? ""]);
        const below = base && other ? [{ trace: other, caption: `${ofBase} (baseline)` }] : [];
        const shown = { trace, caption: other ? caption : undefined };
        return (
          <Workspace shown={[shown, ...below]} {...{ pinned, state, update }}>
            <EvidenceBar {...props} />
          </Workspace>
        );
      }}
    </When>
  );
}
