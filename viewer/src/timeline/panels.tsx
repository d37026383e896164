import type { ComponentChildren } from "preact";

interface Props {
  /** Of the workspace's height, in percent. */
  share: number;
  resize: (share: number) => void;
  children: ComponentChildren;
}

const [LEAST, MOST, STEP] = [10, 75, 5];
const within = (share: number) => Math.round(Math.max(LEAST, Math.min(MOST, share)));

/** The panels under the timeline, with an edge that can be dragged, or moved with the arrows. */
export function Panels({ share, resize, children }: Props) {
  return (
    <>
      <div
        class="edge"
        role="separator"
        aria-label="Height of the panels"
        aria-orientation="horizontal"
        aria-valuenow={within(share)}
        tabIndex={0}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientY }) => {
          const whole = currentTarget.parentElement?.getBoundingClientRect();
          if (whole && currentTarget.hasPointerCapture(pointerId))
            resize(within((100 * (whole.bottom - clientY)) / whole.height));
        }}
        onKeyDown={(event) => {
          if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
          event.stopPropagation();
          resize(within(share + (event.key === "ArrowUp" ? STEP : -STEP)));
        }}
      />
      <div class="panels" style={{ height: `${within(share)}%` }}>
        {children}
      </div>
    </>
  );
}
