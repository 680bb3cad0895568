import { render } from "preact";
import { App } from "./frame/App";
import { applyTheme } from "./frame/ThemeMenu";
import { adoptToken } from "./token";
import "./ui";
import "./ui/font.css";

applyTheme();
adoptToken();
render(<App />, document.getElementById("app") as HTMLElement);
