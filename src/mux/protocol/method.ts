import type { Static, TSchema } from '@sinclair/typebox';
import type { CallMethod, StreamMethod } from './api/table.ts';

export type CallName<A> = { [N in keyof A & string]: A[N] extends CallMethod ? N : never }[keyof A & string];
export type StreamName<A> = { [N in keyof A & string]: A[N] extends StreamMethod ? N : never }[keyof A & string];
export type Params<M> = M extends { params: infer S extends TSchema } ? Static<S> : never;
export type Result<M> = M extends { result: infer S extends TSchema } ? Static<S> : never;
export type Event<M> = M extends { event: infer S extends TSchema } ? Static<S> : never;

export interface Subscription {
  /** Resolves when the stream ends or is cancelled; rejects when it fails. Ignoring it is safe. */
  readonly done: Promise<void>;
  cancel(): void;
}

/** The calling side of an API. */
export interface Remote<A> {
  call<N extends CallName<A>>(name: N, params: Params<A[N]>): Promise<Result<A[N]>>;
  notify<N extends CallName<A>>(name: N, params: Params<A[N]>): void;
  subscribe<N extends StreamName<A>>(
    name: N,
    params: Params<A[N]>,
    onEvent: (event: Event<A[N]>) => void,
  ): Subscription;
}

/** The serving side of a stream. */
export interface StreamWriter<E> {
  emit(event: E): void;
  /** False while the reader is behind. Hold state back until `ready`, rather than queueing events. */
  readonly isReady: boolean;
  /** Resolves once the reader has caught up, or has gone. */
  ready(): Promise<void>;
  /** Aborted when the reader cancels or disconnects. */
  readonly signal: AbortSignal;
}

/** A handler that returns nothing replies with null. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no `return` is of this type
type Reply<R> = [R] extends [null] ? null | void : R;

/** A stream lasts until its handler's promise settles. */
export type Handlers<A, Context = undefined> = {
  readonly [N in keyof A]: A[N] extends StreamMethod
    ? (params: Params<A[N]>, context: Context, writer: StreamWriter<Event<A[N]>>) => Promise<void>
    : (params: Params<A[N]>, context: Context) => Reply<Result<A[N]>> | Promise<Reply<Result<A[N]>>>;
};

/** Resolves when the signal is aborted: the usual last line of a stream's handler. */
export function aborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve(), { once: true }));
}
