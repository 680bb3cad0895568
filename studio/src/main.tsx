import { render } from "preact";
import "./ui";
import "./ui/font.css";
import { App } from "./frame/App";
import { applyTheme } from "./frame/ThemeMenu";
import { adoptToken } from "./token";

applyTheme();
adoptToken();
render(<App />, document.getElementById("app") as HTMLElement);
