import { accessSync, constants, statSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { InputError } from '../../core/errors.js'
import { displayPath } from '../paths.js'

export interface Interpreter {
  /** Not followed through links: a virtual environment is one only by its own path. */
  path: string
  /** For messages: `.venv/bin/python (the nearest .venv)`. */
  description: string
}

type Environment = Record<string, string | undefined>

const WINDOWS = process.platform === 'win32'
const IN_ENVIRONMENT = WINDOWS ? ['Scripts/python.exe', 'python.exe'] : ['bin/python', 'bin/python3']

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}

function inEnvironment(folder: string): string | undefined {
  return IN_ENVIRONMENT.map((inner) => join(folder, inner)).find(canRun)
}

function onPath(names: string[], env: Environment): string | undefined {
  const folders = (env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean)
  const files = names.map((name) => (WINDOWS && !name.endsWith('.exe') ? `${name}.exe` : name))
  return folders.flatMap((folder) => files.map((file) => resolve(folder, file))).find(canRun)
}

function nearestVenv(folder: string): string | undefined {
  return inEnvironment(join(folder, '.venv')) ?? (dirname(folder) === folder ? undefined : nearestVenv(dirname(folder)))
}

/** The option, or else the active environment, the nearest `.venv` at or above one of `folders`, or `PATH`. */
export function findInterpreter(
  option: string | undefined,
  { cwd, folders, env }: { cwd: string; folders: string[]; env: Environment },
): Interpreter {
  const found = (path: string | undefined, how: string): Interpreter | undefined =>
    path === undefined ? undefined : { path, description: `${displayPath(path)} (${how})` }
  const missing = (problem: string, fix: string): never => {
    throw new InputError(problem, { fix })
  }

  if (option !== undefined) {
    const given = resolve(cwd, option)
    const command = /[/\\]/.test(option) ? undefined : onPath([option], env)
    return (
      found(command ?? inEnvironment(given) ?? [given].find(canRun), 'the option python') ??
      missing(`There is no Python at ${option}.`, "Give an interpreter's path, an environment's folder or a command.")
    )
  }
  // conda turns its base environment on in every shell, so that one says nothing about the project.
  const variable = env.VIRTUAL_ENV ? 'VIRTUAL_ENV' : env.CONDA_DEFAULT_ENV === 'base' ? undefined : 'CONDA_PREFIX'
  const active = variable && env[variable]
  if (active) {
    return (
      found(inEnvironment(active), `from ${variable}`) ??
      missing(`${variable} names ${active}, which holds no Python.`, 'Make that environment again, or deactivate it.')
    )
  }
  return (
    found(folders.map(nearestVenv).find(Boolean), 'the nearest .venv') ??
    found(onPath(['python3', 'python'], env), 'from PATH') ??
    missing(
      'No Python was found: no environment is active, and there is no .venv and none on PATH.',
      "Activate the project's environment, or give { python: 'path/to/python' }.",
    )
  )
}
