import { InputError, isInputError, isUsageError } from '../../core/errors.js'
import type { Task } from '../../core/executor.js'

/** What worker.ts reads: one line of JSON. */
export interface Order extends Task {
  version: string
  /** Of each of `paths`, on the machine that runs the test. */
  sizes: number[]
}

interface SentError {
  name: string
  message: string
  fileName?: string
  lineNumber?: number
  parts?: { safe: string; evidence: string | undefined }
}

/** What worker.ts writes. */
export type Answer = { result: unknown } | { error: SentError }

/** Why driver.py gave up. The first three are about the cluster, and the others about one task. */
export type Failure = 'no-ray' | 'no-cluster' | 'no-cpu' | 'no-node' | 'no-package' | 'crashed' | 'lost'

/** What driver.py writes for each task, in order. `node` is Ray's id of a node, and `place` its name in messages. */
export type Reply = { answer: string; node: string } | { failure: Failure; detail: string; place?: string }

/** Any error that is not one of ours is thrown again, as a crash. */
export function packError(error: unknown): SentError {
  if (!isInputError(error) && !isUsageError(error)) throw error
  const { name, message, fileName, lineNumber } = error as InputError
  return { name, message, fileName, lineNumber, parts: isInputError(error) ? error.split() : undefined }
}

/** It reads as the original did, with and without `redact`. */
export function unpackError({ message, parts, ...fields }: SentError): Error {
  return Object.assign(new (parts ? Error : TypeError)(message), fields, parts && { split: () => parts })
}
