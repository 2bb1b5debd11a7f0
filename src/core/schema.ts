import { rule } from './options.js'
import { hasMethod } from './values.js'

export interface SchemaIssue {
  readonly message: string
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined
}

export type SchemaResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly SchemaIssue[] }

/** A Standard Schema, as Zod, Valibot and ArkType make them. */
export interface Schema<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>
    readonly types?: { readonly input: Input; readonly output: Output } | undefined
  }
}

export const SCHEMA_RULE = rule('a Standard Schema, such as z.object({ ... })', (value) =>
  hasMethod((value as Schema | undefined)?.['~standard'], 'validate'),
)

export function keysOf({ path = [] }: SchemaIssue): PropertyKey[] {
  return Array.from(path, (step) => (typeof step === 'object' ? step.key : step))
}

/** `messages[2].role`; with `anyIndex`, `messages[].role`; with `redact`, `*[2].*`. */
export function formatPath(keys: readonly PropertyKey[], { anyIndex = false, redact = false } = {}): string {
  const steps = keys.map((key) =>
    typeof key === 'number' ? `[${anyIndex ? '' : key}]` : `.${redact ? '*' : String(key).slice(0, 60)}`,
  )
  return steps.join('').replace(/^\./, '') || 'the whole row'
}
