import { statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { dependOn } from '../../core/dependencies.js'
import { UsageError } from '../../core/errors.js'
import { is, rule, type Rules } from '../../core/options.js'
import { isRecord } from '../../core/values.js'
import { displayPath, toPath, unreadable } from '../paths.js'
import { findInterpreter, type Interpreter } from './interpreter.js'
import { PythonProcess } from './process.js'

export interface PythonOptions {
  /** An interpreter, an environment's folder, or a command. Default: the active environment, `.venv`, then `PATH`. */
  python?: string | URL
  /** The function's keyword arguments, as JSON. */
  args?: Record<string, unknown>
  /** Added to this process's environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>
  /** Where Python runs, and where relative paths start. Default: the current folder. */
  cwd?: string | URL
}

/** A function of the user's. */
export interface Target {
  /** Ours that was given it, such as `pythonLoader`. */
  caller: string
  description: string
  cwd: string
  file: string | null
  module: string | null
  name: string
}

const BRIDGE = fileURLToPath(new URL('./bridge.py', import.meta.url))
const TARGET = /^(?:(.+\.py)|([\p{ID_Continue}.]+)):(\p{ID_Continue}+)$/u

export const PYTHON_RULES: Rules<PythonOptions> = {
  python: is.path,
  args: rule('an object of JSON values', (value) => isRecord(value) && isJson(value)),
  env: rule(
    'an object of strings',
    (value) => isRecord(value) && Object.values(value).every((each) => each === undefined || typeof each === 'string'),
  ),
  cwd: is.path,
}

function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJson)
  if (!isRecord(value)) return value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value)
  const isPlain = Object.prototype.toString.call(value) === '[object Object]'
  return isPlain && Object.values(value).every((each) => each === undefined || isJson(each))
}

export function isTarget(value: unknown): value is string {
  return typeof value === 'string' && TARGET.test(value)
}

export function targetOf(caller: string, target: string, options: PythonOptions, example: string): Target {
  const [, file, module = null, name] = TARGET.exec(target) ?? []
  if (name === undefined) throw new UsageError(`${caller}: name a file and a function in it, as in '${example}'.`)
  const cwd = resolve(toPath(options.cwd ?? '.'))
  const path = file === undefined ? null : resolve(cwd, file)
  const description = `${path === null ? module : displayPath(path)}:${name}`
  return { caller, description, cwd, file: path, module, name }
}

/** The file that a target names. For a module, the two that Python would look for in `cwd`. */
function sourcesOf({ file, module, cwd }: Target): string[] {
  if (file !== null) return [file]
  const stem = resolve(cwd, ...module!.split('.'))
  return [`${stem}.py`, resolve(stem, '__init__.py')]
}

/** Starts the bridge on a target. `request` says what to do with it. */
export function startBridge(
  target: Target,
  { python, args = {}, ...options }: PythonOptions,
  request: object,
): { running: PythonProcess; interpreter: Interpreter } {
  const { cwd, file, module, name } = target
  for (const path of sourcesOf(target)) dependOn(path)
  for (const path of [cwd, file ?? cwd]) {
    try {
      statSync(path)
    } catch (error) {
      throw unreadable(displayPath(path), error)
    }
  }
  const env = { ...process.env, ...options.env }
  const folders = [file === null ? cwd : dirname(file), cwd]
  const interpreter = findInterpreter(python && toPath(python), { cwd, folders, env })
  const launch = { python: interpreter.path, script: BRIDGE, cwd, env }
  return { running: new PythonProcess(launch, { file, module, name, args, ...request }), interpreter }
}
