import { inject } from 'vitest'
import type { Policy } from '../../src/core/policy.js'
import { SETTINGS_KEY } from '../../src/plugin/settings.js'

/** The plugin's setting holds whatever the options of one call say. */
export function isRedacted(options: Policy | undefined): boolean {
  return inject(SETTINGS_KEY)?.redact === true || options?.redact === true
}
