import { useLayoutEffect, useRef } from "preact/hooks";

/** Calls the action of a key, unless text is being typed. */
export function useKeys(actions: Record<string, () => void>) {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      const typing = event.target instanceof Element && event.target.closest("input,select,dialog");
      const action = latest.current[event.key];
      if (!action || typing || event.ctrlKey || event.metaKey) return;
      if (event.altKey && event.key.length > 1) return; // some layouts need Alt for a bracket
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}

const HELP: [string, string][] = [
  ["Wheel, pinch, W S or + −", "Zoom"],
  ["Drag, sideways scroll, A D or ← →", "Pan"],
  ["Wheel over the labels, ↑ ↓", "Scroll the rows"],
  ["0", "Show everything"],
  ["Click", "Select an event, or mark an iteration"],
  ["Double click, F", "Zoom to the selection or the mark"],
  ["L", "Follow a launch to its kernel, and back"],
  ["Shift and drag, or drag on the ruler", "Mark an interval"],
  ["M", "Mark the selected event"],
  ["[ ]", "Mark the iteration before or after"],
  ["/", "Search"],
  ["Enter or N, with Shift to go back", "Step through the matches"],
  ["Esc", "Clear the selection, then the mark"],
  ["?", "This help"],
];

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = () => dialog.current?.showModal();
  useKeys({ "?": open });
  return (
    <>
      <button onClick={open} aria-label="Keyboard help" title="Keyboard help (?)">
        ?
      </button>
      <dialog ref={dialog} aria-label="Keys and mouse">
        <h2>Keys and mouse in the timeline</h2>
        <dl class="fields">
          {HELP.map(([keys, meaning]) => (
            <div>
              <dt>{meaning}</dt>
              <dd>{keys}</dd>
            </div>
          ))}
        </dl>
        <button onClick={() => dialog.current?.close()}>Close</button>
      </dialog>
    </>
  );
}
