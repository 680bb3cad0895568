import { Cpu, FlaskConical } from "lucide-preact";
import { useSession } from "../session";
import { Button } from "../ui";

export type Mode = "team" | "dry" | "local";

export const optionsOf = (mode: Mode) => ({ team: {}, dry: { dry_run: true }, local: { model: "local" } })[mode];
export const lacksKey = (problem: string) => /needs a key|No key was sent|Check the key/.test(problem);

/** The ways to run a team that need no key. */
export function Keyless({ onMode }: { onMode: (mode: Mode) => void }) {
  const { local_model } = useSession();
  return (
    <div class="keyless">
      <p>Set the key and restart moot serve, or start without one:</p>
      <div class="row">
        <Button small icon={FlaskConical} onClick={() => onMode("dry")}>
          Start a dry run
        </Button>
        {local_model && (
          <Button small icon={Cpu} onClick={() => onMode("local")}>
            Use the local model
          </Button>
        )}
      </div>
    </div>
  );
}
