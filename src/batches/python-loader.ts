import { statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createContext, letTimersRun, type RunContext } from '../core/context.js'
import { dependOn } from '../core/dependencies.js'
import type { Chunks, Entry, LoaderFacts } from '../core/entry.js'
import { InputError, UsageError } from '../core/errors.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkArgument, checkOptions, is, rule, wholeFrom } from '../core/options.js'
import { isRecord } from '../core/values.js'
import { fold } from '../io/arrays/field-names.js'
import { hasDims } from '../io/arrays/tensor.js'
import { displayPath, toPath, unreadable } from '../io/paths.js'
import { died, raised, refused, type LoaderState } from '../io/python/failures.js'
import { readFrames } from '../io/python/frames.js'
import { findInterpreter } from '../io/python/interpreter.js'
import { PythonProcess } from '../io/python/process.js'
import type { BatchSettings } from './batch.js'
import { BATCH_RULES, checkFieldNames } from './batches.js'

export interface PythonLoaderOptions extends BatchSettings {
  /** An interpreter, an environment's folder, or a command. Default: the active environment, `.venv`, then `PATH`. */
  python?: string | URL
  /** The function's keyword arguments, as JSON. */
  args?: Record<string, unknown>
  /** Added to this process's environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>
  /** Where Python runs, and where relative paths start. Default: the current folder. */
  cwd?: string | URL
  /** Names for the parts of a tuple, in order. */
  columns?: readonly string[]
  /** Takes `state_dict()` after so many batches, and gives what follows `load_state_dict` in a new process. */
  resumeAfter?: number
}

interface Target {
  description: string
  cwd: string
  file: string | null
  module: string | null
  name: string
}

const BRIDGE = fileURLToPath(new URL('../io/python/bridge.py', import.meta.url))
const TARGET = /^(?:(.+\.py)|([\p{ID_Continue}.]+)):(\p{ID_Continue}+)$/u

function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJson)
  if (!isRecord(value)) return value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value)
  const isPlain = Object.prototype.toString.call(value) === '[object Object]'
  return isPlain && Object.values(value).every((each) => each === undefined || isJson(each))
}

/** What the iterable of a Python function yields. Each reading starts Python, and stops it again. */
export function pythonLoader<T extends object = Record<string, unknown>>(
  target: string,
  options: PythonLoaderOptions = {},
): Handle<T> {
  checkArgument('pythonLoader', 'the target', target, is.string)
  checkOptions('pythonLoader', options, {
    python: is.path,
    args: rule('an object of JSON values', (value) => isRecord(value) && isJson(value)),
    env: rule(
      'an object of strings',
      (value) =>
        isRecord(value) && Object.values(value).every((each) => each === undefined || typeof each === 'string'),
    ),
    cwd: is.path,
    columns: is.strings,
    resumeAfter: wholeFrom(0),
    ...BATCH_RULES,
  })
  checkFieldNames('pythonLoader', options)
  const found = targetOf(target, options)
  const { fields, padId, ignoreIndex } = options
  return createHandle({
    description: found.description,
    traits: { fields, padId, ignoreIndex, inPython: true },
    fingerprint: () => Promise.resolve(undefined),
    read: (context) => read(found, options, context) as Chunks<T>,
  })
}

function targetOf(target: string, options: PythonLoaderOptions): Target {
  const [, file, module = null, name] = TARGET.exec(target) ?? []
  if (name === undefined)
    throw new UsageError("pythonLoader: name a file and a function in it, as in 'train/data.py:make_loader'.")
  const cwd = resolve(toPath(options.cwd ?? '.'))
  const path = file === undefined ? null : resolve(cwd, file)
  const description = `${path === null ? module : displayPath(path)}:${name}`
  return { description, cwd, file: path, module, name }
}

/** The function's parameters, how many batches it gives up to `most`, and whether its loader can be resumed. */
export async function inspectLoader(
  target: string,
  options: PythonLoaderOptions,
  offered: Record<string, unknown>,
  most: number,
): Promise<{ parameters: string[]; batches: number; isStateful: boolean }> {
  const { value } = await run(targetOf(target, options), { ...options, args: offered }, createContext(), {
    inspect: most,
  }).next()
  return JSON.parse(value as string) as never
}

async function* read(target: Target, options: PythonLoaderOptions, context: RunContext): Chunks<unknown> {
  const { resumeAfter } = options
  const state = resumeAfter ? yield* run(target, options, context, { saveAfter: resumeAfter }) : undefined
  yield* run(target, options, context, { state })
}

/** One Python process. With `saveAfter` or `inspect` it yields nothing, and returns the loader's state or what it found. */
async function* run(
  { description, cwd, ...target }: Target,
  { python, args = {}, columns, ...options }: PythonLoaderOptions,
  context: RunContext,
  checkpoint: { saveAfter?: number; state?: string; inspect?: number },
): AsyncGenerator<Entry<unknown>[], string | undefined> {
  for (const path of sourcesOf(target, cwd)) dependOn(path)
  for (const path of [cwd, target.file ?? cwd]) {
    try {
      statSync(path)
    } catch (error) {
      throw unreadable(displayPath(path), error)
    }
  }
  const { signal } = context
  const env = { ...process.env, ...options.env }
  const folders = [target.file === null ? cwd : dirname(target.file), cwd]
  const interpreter = findInterpreter(python && toPath(python), { cwd, folders, env })
  const fields = context.columns?.map(fold) ?? null
  // A step of the user's that follows asks for all fields, and has to be timed from this side.
  const timed = context.timed === 'loader'
  const count = (timed && fields && context.counted) || null
  const whySent = count ? 'The ids of these batches cannot be counted in Python' : 'A map or filter follows the loader'

  signal?.throwIfAborted()
  const request = { ...target, ...checkpoint, args, columns: columns ?? null, fields, count }
  const running = new PythonProcess({ python: interpreter.path, script: BRIDGE, cwd, env }, request)
  const kill = (): void => running.kill()
  signal?.addEventListener('abort', kill)
  let batch = checkpoint.state === undefined ? 0 : options.resumeAfter!
  let loader: LoaderFacts | undefined
  const stopped = async (): Promise<LoaderState> => {
    await running.stop()
    return { target: description, interpreter, delivered: batch, output: running.output }
  }
  try {
    for await (const frame of readFrames(running.stdout)) {
      await letTimersRun(signal)
      if (frame.kind === 'end') return undefined
      if (frame.kind === 'state') return frame.state
      if (frame.kind === 'error') throw raised(frame, await stopped())
      if (frame.kind === 'refusal') throw refused(frame, await stopped())
      if (frame.kind === 'loader') loader = frame.facts
      if (frame.kind === 'passed') batch++
      if (frame.kind === 'item') {
        if (fields) refuseLongTuple(frame.value, batch)
        if (timed) context.notes.add(`${whySent}, so the time includes sending each batch to Node.`)
        yield [{ value: frame.value, location: { batch: batch++ }, loader }]
      }
      if (frame.kind !== 'timings') continue
      if (frame.timings.length > 0) context.notes.add('Timed inside Python.')
      for (let i = 0; i < frame.timings.length; i += 3) {
        const [ms, tokens, real] = frame.timings.slice(i, i + 3) as [number, number, number | null]
        yield [{ value: {}, location: { batch: batch++ }, loader, timing: { ms, tokens, real: real ?? undefined } }]
      }
    }
    signal?.throwIfAborted()
    const ending = await stopped()
    throw died(await running.ended, ending)
  } finally {
    await running.stop()
    signal?.removeEventListener('abort', kill)
  }
}

/** The file that a target names. For a module, the two that Python would look for in `cwd`. */
function sourcesOf({ file, module }: Pick<Target, 'file' | 'module'>, cwd: string): string[] {
  if (file !== null) return [file]
  const stem = resolve(cwd, ...module!.split('.'))
  return [`${stem}.py`, resolve(stem, '__init__.py')]
}

function refuseLongTuple(value: unknown, batch: number): void {
  if (!Array.isArray(value) || value.length <= 2 || !value.every(hasDims)) return
  throw new InputError(`This batch is a tuple of ${value.length} tensors, and nothing says which is which.`, {
    location: { batch },
    fix: "Name them in order: pythonLoader(target, { columns: ['input_ids', 'attention_mask', 'labels'] }).",
  })
}
