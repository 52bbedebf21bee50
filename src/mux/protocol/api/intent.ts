import type { Api } from '../method.ts';

export const intentApi = {} as const satisfies Api;
