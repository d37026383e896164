import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

const SETTLING_MS = 3000;

/**
 * Scrolls to where the URL says, whenever an input changes. Cards grow as their data comes, so it
 * holds that place until the user acts. It returns whether it does.
 */
export function useRestoredScroll(main: RefObject<HTMLElement>, top: number, inputs: unknown[]) {
  const isHolding = useRef(false);
  useLayoutEffect(() => {
    const element = main.current;
    if (!element) return;
    const restore = () => element.scrollTo(0, top);
    restore();
    if (top === 0) return;
    const [observer, ending] = [new MutationObserver(restore), new AbortController()];
    const release = () => {
      isHolding.current = false;
      observer.disconnect();
      ending.abort();
      clearTimeout(timer);
    };
    const timer = setTimeout(release, SETTLING_MS);
    isHolding.current = true;
    observer.observe(element, { childList: true, subtree: true });
    for (const act of ["wheel", "pointerdown", "keydown"])
      addEventListener(act, release, { signal: ending.signal, capture: true });
    return release;
  }, inputs);
  return isHolding;
}

/** Brings what follows it into view when a click in the list above has changed that. */
export function Reveal({ whenever }: { whenever: unknown }) {
  const anchor = useRef<HTMLDivElement>(null);
  const shown = useRef(whenever);
  useEffect(() => {
    const element = anchor.current;
    const wasChosen = element?.previousElementSibling?.contains(document.activeElement);
    const isLow = element && element.getBoundingClientRect().top > 0.75 * innerHeight;
    if (shown.current !== whenever && wasChosen && isLow)
      element.scrollIntoView({ block: "start" });
    shown.current = whenever;
  }, [whenever]);
  return <div ref={anchor} />;
}
