import {
  checkCharacters,
  MAX_DEPTH,
  runaway,
  spend,
  STEPS_FOR_A_MACRO,
  STEPS_FOR_PRINTING,
} from '../../core/python/limits.js'
import { str } from '../../core/python/print.js'
import { Callable, fail, itemsOf, Loop, Namespace, truthy, tuple } from '../../core/python/values.js'
import { call, expression, filtered, type Evaluate } from './expressions.js'
import type { Scope } from './scope.js'
import { GENERATION, type Expression, type For, type Parameter, type Statement } from './syntax.js'

type Jump = 'Break' | 'Continue' | undefined
type Execute = (scope: Scope) => Jump
type Assign = (scope: Scope, value: unknown) => undefined

export function block(nodes: Statement[]): Execute {
  const steps = nodes.filter(({ type }) => type !== 'Comment').map(statement)
  if (steps.length === 1) return steps[0]!
  return (scope) => {
    for (const step of steps) {
      const jump = step(scope)
      if (jump) return jump
    }
    return undefined
  }
}

function statement(node: Statement): Execute {
  switch (node.type) {
    case 'If': {
      const [test, yes, no] = [expression(node.test), block(node.body), block(node.alternate)]
      return (scope) => (truthy(test(scope)) ? yes(scope) : no(scope))
    }
    case 'For':
      return loop(node)
    case 'Set': {
      const [assign, value] = [assignment(node.assignee), node.value ? expression(node.value) : captured(node.body)]
      return (scope) => assign(scope, value(scope))
    }
    case 'Macro': {
      const [assign, value] = [assignment(node.name), macro(node.args, node.body)]
      return (scope) => assign(scope, value(scope))
    }
    case 'CallStatement':
      return printed(call(node.call, macro(node.callerArgs ?? [], node.body)))
    case 'FilterStatement':
      return node.filter.type === 'Identifier' && node.filter.value === GENERATION
        ? generation(block(node.body))
        : printed(filtered(captured(node.body), node.filter))
    case 'Break':
    case 'Continue':
      return () => node.type
    case 'Comment':
      return () => undefined
    default:
      return printed(expression(node))
  }
}

function printed(value: Evaluate): Execute {
  return (scope): undefined => {
    const text = str(value(scope))
    spend(STEPS_FOR_PRINTING)
    checkCharacters((scope.run.text += text).length)
  }
}

/** The text of a block, as a value. */
function captured(nodes: Statement[]): Evaluate {
  const body = block(nodes)
  return (scope) => {
    const { run } = scope
    const before = run.text
    if (run.depth === 0) run.printed = before.length
    spend(STEPS_FOR_A_MACRO)
    if (++run.depth > MAX_DEPTH) runaway(`its macros called each other more than ${MAX_DEPTH} deep`)
    run.text = ''
    body(scope.inner())
    const { text } = run
    run.text = before
    run.depth--
    return text
  }
}

function generation(body: Execute): Execute {
  return (scope) => {
    const { run } = scope
    const before = run.text.length
    // As in transformers, a span inside a macro or a block starts where the result has got to.
    const start = run.depth > 0 ? run.printed : before
    const jump = body(scope.inner())
    run.generation.push([start, start + run.text.length - before])
    return jump
  }
}

function assignment(target: Expression): Assign {
  if (target.type === 'Identifier') return (scope, value) => scope.set(target.value, value)
  if (target.type === 'TupleLiteral') {
    const targets = target.value.map(assignment)
    return (scope, value): undefined => {
      const items = itemsOf(value)
      if (items.length !== targets.length) fail(`${items.length} values cannot be unpacked into ${targets.length}`)
      for (const [i, assign] of targets.entries()) assign(scope, items[i])
    }
  }
  if (target.type !== 'MemberExpression' || target.computed || target.property.type !== 'Identifier')
    throw new SyntaxError('Only a name, or a field of a namespace, can be set.')
  const [object, name] = [expression(target.object), target.property.value]
  return (scope, value): undefined => {
    const holder = object(scope)
    if (holder instanceof Namespace) holder.fields.set(name, value)
    else fail('cannot assign attribute on non-namespace object')
  }
}

function loop({ loopvar, iterable, body, defaultBlock }: For): Execute {
  const selects = iterable.type === 'SelectExpression'
  const source = expression(selects ? iterable.lhs : iterable)
  const test = selects ? expression(iterable.test) : undefined
  const [assign, each, otherwise] = [assignment(loopvar), block(body), block(defaultBlock)]
  function enter(scope: Scope, item: unknown): Scope {
    const inner = scope.inner()
    spend()
    assign(inner, item)
    return inner
  }
  return (scope) => {
    const all = itemsOf(source(scope))
    const state = new Loop(test ? all.filter((item) => truthy(test(enter(scope, item)))) : all)
    if (state.items.length === 0) return otherwise(scope.inner())
    const { run } = scope
    const turns = run.depth === 0 ? run.turns : undefined
    for (; state.index < state.items.length; state.index++) {
      const item = state.items[state.index]
      const inner = enter(scope, item)
      inner.set('loop', state)
      const start = run.text.length
      const jump = each(inner)
      if (run.text.length > start) turns?.set(item, [start, run.text.length])
      if (jump === 'Break') break
    }
    return undefined
  }
}

function macro(parameters: Parameter[], nodes: Statement[]): Evaluate {
  const body = captured(nodes)
  const slots = parameters.map((each) =>
    each.type === 'Identifier' ? { name: each.value } : { name: each.key.value, otherwise: expression(each.value) },
  )
  return (outer) =>
    new Callable((args, keywords) => {
      const scope = outer.inner()
      const rest = new Map(keywords)
      for (const [i, { name, otherwise }] of slots.entries()) {
        if (i < args.length) scope.set(name, args[i])
        else scope.set(name, rest.delete(name) ? keywords.get(name) : otherwise?.(scope))
      }
      if (rest.delete('caller')) scope.set('caller', keywords.get('caller'))
      scope.set('varargs', tuple(args.slice(slots.length)))
      scope.set('kwargs', rest)
      return body(scope)
    })
}
