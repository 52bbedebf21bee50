import type { Static, TSchema } from '@sinclair/typebox';
import { Ajv, type Options, type ValidateFunction } from 'ajv';

// Checking the schemas themselves and tuning the code are most of ajv's start-up; the tests do the first.
const OPTIONS = { strict: false, meta: false, validateSchema: false, verbose: true, code: { optimize: false } };

const validators = new WeakMap<TSchema, ValidateFunction>();

/** Compiled on first use, with the options of that use. It stops at the first error unless `allErrors` is set. */
export function validatorOf<S extends TSchema>(schema: S, options?: Options): ValidateFunction<Static<S>> {
  let validate = validators.get(schema);
  if (!validate) {
    // An instance each, since several schemas embed one with the same $id.
    validate = new Ajv({ ...OPTIONS, ...options }).compile(schema);
    validators.set(schema, validate);
  }
  return validate as ValidateFunction<Static<S>>;
}
