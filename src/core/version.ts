import { createRequire } from 'node:module'

/** Of an installed package. */
export function versionOf(name: string): string {
  return (createRequire(import.meta.url)(`${name}/package.json`) as { version: string }).version
}

export const VERSION = versionOf('vitest-llm-data')
