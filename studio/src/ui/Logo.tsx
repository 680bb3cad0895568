/** Five in a circle, one of whom has the floor. */
export function Logo({ size = 22 }: { size?: number }) {
  return (
    <svg width={size} height={size} viewBox="4 4 24 24" fill="var(--accent)" aria-hidden="true">
      <circle cx="16" cy="8.6" r="3.8" fill="var(--floor)" />
      <circle cx="24" cy="14.4" r="2.6" />
      <circle cx="21" cy="23.6" r="2.6" />
      <circle cx="11" cy="23.6" r="2.6" />
      <circle cx="8" cy="14.4" r="2.6" />
    </svg>
  );
}
