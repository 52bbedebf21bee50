import { homedir } from 'node:os';

/** With `~` for the home folder, unless that is the root. */
export function withTilde(path: string, home: string = homedir()): string {
  return home.length > 1 && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
