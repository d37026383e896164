import { render } from "preact";
import { App } from "./app";
import { fileSource } from "./data/file";
import { server } from "./data/server";
import "./styles/base.css";
import "./styles/pages.css";
import "./styles/stacks.css";
import "./styles/timeline.css";

const root = document.body.appendChild(document.createElement("div"));
root.className = "app";
render(<App source={fileSource() ?? server} />, root);
