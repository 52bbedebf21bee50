import type { Static, TSchema } from '@sinclair/typebox';
import { Ajv, type ValidateFunction } from 'ajv';

// Checking the schemas themselves and tuning the code are most of ajv's start-up; the tests do the first.
const OPTIONS = { strict: false, meta: false, validateSchema: false, verbose: true, code: { optimize: false } };

const validators = new WeakMap<TSchema, ValidateFunction>();

/** Compiled on first use, with the options of that use. It stops at the first error unless `allErrors` is set. */
export function validatorOf<S extends TSchema>(schema: S, { allErrors = false } = {}): ValidateFunction<Static<S>> {
  // An instance each, since several schemas embed one with the same $id.
  const validate = validators.get(schema) ?? new Ajv({ ...OPTIONS, allErrors }).compile(schema);
  validators.set(schema, validate);
  return validate as ValidateFunction<Static<S>>;
}
