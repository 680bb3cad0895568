import { render } from "preact";
import { api } from "./api";
import { ErrorState, Loading, Logo, Toasts, useLoad } from "./ui";
import "./ui/font.css";
import "./frame.css";
import { ChatPage, ComparePage } from "./chat";
import { TeamPage } from "./editor/TeamPage";
import { href, useRoute } from "./router";
import { SessionContext } from "./session";
import { adoptToken } from "./token";

function Page() {
  const route = useRoute();
  if (route.page === "team") return <TeamPage key={route.file} file={route.file} chat={route.chat} />;
  if (route.page === "new") return <TeamPage key="new" file={null} />;
  if (route.page === "chat") return <ChatPage key={route.id} id={route.id} />;
  if (route.page === "compare") return <ComparePage key={`${route.a}/${route.b}`} a={route.a} b={route.b} />;
  return null;
}

function App() {
  const { data, error, reload } = useLoad(api.session);
  if (!data) return error ? <ErrorState error={error} onRetry={reload} /> : <Loading />;
  return (
    <SessionContext.Provider value={data}>
      <header class="frame-bar row">
        <a class="frame-brand row" href={href.home}>
          <Logo />
          moot
        </a>
      </header>
      <main class="frame-page">
        <Page />
      </main>
      <Toasts />
    </SessionContext.Provider>
  );
}

adoptToken();
render(<App />, document.getElementById("app") as HTMLElement);
