import type { Api } from '../method.ts';

export const runsApi = {} as const satisfies Api;
