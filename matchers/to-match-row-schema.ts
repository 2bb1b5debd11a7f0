import { checkSchema } from '../src/checks/dataset/schema.js'
import { SCHEMA_RULE, type Schema } from '../src/core/schema.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'

export const toMatchRowSchema = defineMatcher<[schema: Schema], GroupOptions>({
  name: 'toMatchRowSchema',
  subject: 'rows',
  parameters: { schema: SCHEMA_RULE },
  options: GROUP_RULES,
  check: ({ name, subject, context }, schema) => checkSchema(rowsOf(name, subject), schema, context),
})
