import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

export const SHARED = '../shared'
export const DATA = `${SHARED}/data`
export const SAMPLE = 'examples/data'
export const SWIFTSHADER = '/usr/lib/chromium/vk_swiftshader_icd.json'
export const PYTHON = process.platform === 'win32' ? '.venv/Scripts/python.exe' : '.venv/bin/python'
/** With llama-cpp-python, gguf and mistral-common. */
export const SERVING_PYTHON = '.llama/bin/python'
export const CHROMIUM = process.env.PATH?.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync)

/** For `server.deps.external`: Node then loads the built package itself, as it does for users. A string would not match. */
export const BUILT = /\/dist\/(src|matchers|presets)\//
