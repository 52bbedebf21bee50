import type { Screen } from './screen.ts';

/** How the server reaches a terminal. The keeper's panes implement it, and so do tmux's. */
export interface Terminal {
  /** The screen now. For live state only: no chat item ever comes from it. */
  read(): Promise<Screen>;
  /** Resolves once the terminal has taken the input whole; rejects if its program has gone. */
  send(input: string): Promise<void>;
  /** A ring says that there was output, and nothing about what. Returns a function that stops listening. */
  onRing(listener: () => void): () => void;
}
