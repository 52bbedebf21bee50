import { type TUnsafe, Type } from '@sinclair/typebox';

/** An `enum`, which gives a clearer message than a union of literals, and which editors complete. */
export function OneOf<const T extends string>(values: readonly T[], description?: string): TUnsafe<T> {
  return Type.Unsafe<T>({ type: 'string', enum: values, ...(description && { description }) });
}
