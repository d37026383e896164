import { useEffect, useState } from "preact/hooks";

const KEY = "igt-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** Storage can be switched off, and then even asking for it throws. */
function remembered(choice?: string): string | null {
  try {
    if (choice) localStorage.setItem(KEY, choice);
    return localStorage.getItem(KEY);
  } catch {
    return choice ?? null;
  }
}

function apply(choice?: string): string {
  const theme = remembered(choice) ?? (system.matches ? "dark" : "light");
  return (document.documentElement.dataset.theme = theme);
}

/** "light" or "dark", and the button that changes it. */
export function useTheme() {
  const [theme, setTheme] = useState(() => apply());
  useEffect(() => {
    const follow = () => setTheme(apply());
    system.addEventListener("change", follow);
    return () => system.removeEventListener("change", follow);
  }, []);
  const other = theme === "dark" ? "light" : "dark";
  return (
    <button onClick={() => setTheme(apply(other))} aria-label={`Use the ${other} theme`}>
      {other === "dark" ? "Dark" : "Light"}
    </button>
  );
}
