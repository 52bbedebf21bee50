import { Listeners } from '../base/listeners.ts';

/** More than a status line could show in turn; `why` keeps them all. */
const MAX_UNHEARD = 20;

/** Sentences for the person, which wait if no client is attached. */
export class Notices {
  private readonly listeners = new Listeners<[string]>();
  private unheard: string[] = [];

  post(sentence: string): void {
    if (this.listeners.size > 0) this.listeners.emit(sentence);
    else this.unheard = [...this.unheard, sentence].slice(-MAX_UNHEARD);
  }

  listen(listener: (sentence: string) => void): () => void {
    for (const sentence of this.unheard.splice(0)) listener(sentence);
    return this.listeners.add(listener);
  }
}
