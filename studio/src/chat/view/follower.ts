const NEAR = 24; // pixels from the end that still count as being there
const FAR = 160;
const STARTING = 600; // milliseconds that a smooth scroll may take to leave the end
const UP = ["ArrowUp", "PageUp", "Home"];

/** Keeps a scrolling box at its end, but only while the reader is there. */
export class Follower {
  private top = 0;
  private leftAt = -Infinity;
  private readonly sizes = new ResizeObserver(() => this.resized());

  constructor(
    private readonly box: HTMLElement,
    private following: boolean,
    private readonly onAway: (away: boolean) => void,
  ) {
    const goingUp = () => box.scrollTop > 0 && this.letGo();
    box.addEventListener("scroll", () => this.scrolled());
    box.addEventListener("wheel", (event) => event.deltaY < 0 && goingUp(), { passive: true });
    box.addEventListener("keydown", (event) => UP.includes(event.key) && goingUp());
    // Whatever the reader opens stays where they clicked.
    box.addEventListener(
      "click",
      (event) => (event.target as Element).closest("[aria-expanded=false]") && this.letGo(),
      true,
    );
    this.sizes.observe(box);
    this.sizes.observe(box.firstElementChild as Element);
  }

  close(): void {
    this.sizes.disconnect();
  }

  letGo(): void {
    this.follow(false);
    this.leftAt = performance.now();
  }

  toEnd(): void {
    this.follow(true);
    this.box.scrollTop = this.box.scrollHeight;
    this.top = this.box.scrollTop;
    this.onAway(false);
  }

  /** A reader can be at the end without having scrolled there, as in a short chat. */
  beforeNews(): void {
    if (!this.following && performance.now() - this.leftAt > STARTING && this.gap < 2) this.follow(true);
  }

  private get gap(): number {
    return this.box.scrollHeight - this.box.clientHeight - this.box.scrollTop;
  }

  private follow(following: boolean): void {
    this.following = following;
    // The browser's own corrections would look like the reader scrolling up.
    this.box.style.overflowAnchor = following ? "none" : "auto";
  }

  private scrolled(): void {
    const moved = this.box.scrollTop - this.top;
    this.top += moved;
    if (moved < 0 && this.gap > 2) this.letGo();
    else if (moved > 0 && this.gap < NEAR) this.follow(true);
    this.onAway(!this.following && this.gap > FAR);
  }

  private resized(): void {
    if (this.following) this.toEnd();
    else this.onAway(this.gap > FAR);
  }
}
