// Playing by itself, at a pace that leaves time to read.

const SPEEDS = [1, 2, 4];
const USUAL_MS = 150;
const DWELL_MS = {
  turn: 600,
  moved: 650,
  shot: 1100,
  template: 1400,
  test: 1100,
  outcome: 1700,
  casualty: 1400,
  note: 3000,
};

export class Playback {
  playing = false;
  speed = SPEEDS[0];

  #reel;
  #onChange;
  #run = 0;

  constructor(reel, onChange) {
    this.#reel = reel;
    this.#onChange = onChange;
  }

  toggle() {
    if (this.playing) this.pause();
    else if (this.#reel.moment) this.#play();
  }

  pause() {
    this.#run++;
    this.playing = false;
    this.#onChange();
  }

  changeSpeed() {
    this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
    this.#onChange();
  }

  async #play() {
    const reel = this.#reel;
    const run = ++this.#run;
    this.playing = true;
    this.#onChange();
    if (reel.atEnd) await (reel.outline.turns.length > 1 ? reel.goToTurn(0) : reel.goTo(0));
    while (run === this.#run) {
      await reel.nudge(1);
      if (reel.atEnd || reel.trouble) break;
      await new Promise((resolve) => setTimeout(resolve, dwellMs(reel.step) / this.speed));
    }
    if (run === this.#run) this.pause();
  }
}

function dwellMs({ undone, entries }) {
  return undone ? 0 : Math.max(...entries.map(({ event }) => DWELL_MS[event] ?? USUAL_MS));
}
