export type { ChatChange, ChatItem } from '../transcript/items.ts';
