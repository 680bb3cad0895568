export { ChatPage } from "./ChatPage";
export { ComparePage } from "./ComparePage";
export { RunPanel } from "./RunPanel";
export type { Opening } from "./Start";
