import t from 'tap';
import { answerCards } from './desk-and-phone.ts';

answerCards(t, { disableAllHooks: true });
