import { Kind, type TUnsafe, Type, TypeRegistry } from '@sinclair/typebox';

TypeRegistry.Set<{ enum: readonly unknown[] }>('OneOf', (schema, value) => schema.enum.includes(value));

/** An `enum`, which gives a clearer message than a union of literals, and which editors complete. */
export function OneOf<const T extends string>(values: readonly T[], description?: string): TUnsafe<T> {
  return Type.Unsafe<T>({ [Kind]: 'OneOf', type: 'string', enum: values, ...(description && { description }) });
}
