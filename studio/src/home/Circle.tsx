import { Avatar } from "../ui";

const SEATS = 7;

/** A team's emblem: its members, seated in a circle. `share` is the most of its width that a seat takes. */
export function Circle({ members, size = 72, share = 0.33 }: { members: string[]; size?: number; share?: number }) {
  const seated = members.slice(0, SEATS);
  const seat = Math.round(size * Math.min(share, 1.8 / seated.length));
  const radius = (size - seat) / 2;
  return (
    <div class="circle" style={{ "--diameter": `${size}px`, "--orbit": `${radius}px` }} aria-hidden="true">
      {seated.map((name, index) => (
        <span key={index} class="circle-seat" style={{ "--angle": `${index / seated.length - 0.25}turn` }}>
          <Avatar name={name} roster={members} size={seat} />
        </span>
      ))}
    </div>
  );
}
