export { ChatPage } from "./ChatPage";
export { ComparePage } from "./ComparePage";
export { RunPanel } from "./RunPanel";
