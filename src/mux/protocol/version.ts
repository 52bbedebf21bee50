/** Raised only when a client and a server of different releases could misunderstand each other. */
export const PROTOCOL = 1;
