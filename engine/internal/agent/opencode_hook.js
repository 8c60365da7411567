// Reports OpenCode's sessions to AutoCode. `autocode enable` writes this file, and `autocode disable` removes it.
import { spawn } from "node:child_process"

const command = "COMMAND"

export const AutoCodeHook = async ({ client, directory }) => {
  const roots = new Map() // A session's id leads to the session that a person drives: itself, or a subagent's ancestor.
  const turns = new Map() // Such a session's id leads to what its turn has said and used so far.
  const calls = new Map() // The id of a call that has begun leads to its description.
  const begun = new Map() // The id of a session that began in this process leads to when it did.
  const copies = new Set() // The ids of messages that a fork took over from its parent, which has counted them.
  const summaries = new Set() // The ids of messages that compaction wrote. They use tokens, and answer nobody.

  // OpenCode does not wait for event handlers, so one queue keeps the reports in order. No failure leaves it.
  let queue = Promise.resolve()
  const inOrder = (work) => (queue = queue.then(work).catch(() => {}))

  const send = (session_id, hook_event_name, keys) =>
    new Promise((done) => {
      // In a process group of its own, the hook outlives a Ctrl-C.
      const hook = spawn("/bin/sh", ["-c", command], { stdio: ["pipe", "ignore", "ignore"], detached: true, timeout: 60_000 })
      hook.on("error", done).on("exit", done)
      hook.stdin.on("error", () => {}).end(JSON.stringify({ session_id, cwd: directory, hook_event_name, ...keys }))
    })

  const rootOf = async (id) => {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } }).catch(() => {}))?.data?.parentID
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id)
  }

  const turnOf = (root) => {
    if (!turns.has(root)) turns.set(root, { messages: new Map(), steps: new Map(), open: new Set() })
    return turns.get(root)
  }

  const endTurn = async (root, event) => {
    const turn = turns.get(root)
    if (!turns.delete(root)) return
    const usage = { input_tokens: 0, cached_tokens: 0, output_tokens: 0, cost_usd: 0 }
    for (const { tokens, cost } of turn.steps.values()) {
      usage.input_tokens += (tokens?.input ?? 0) + (tokens?.cache?.write ?? 0)
      usage.cached_tokens += tokens?.cache?.read ?? 0
      usage.output_tokens += (tokens?.output ?? 0) + (tokens?.reasoning ?? 0)
      usage.cost_usd += cost ?? 0
    }
    await send(root, turn.failed ? "Interrupt" : event, { model: turn.model, usage, messages: [...turn.messages.values()] })
  }

  // After an abort the session is idle before its calls have ended, and they still belong to the turn.
  const endTurnIfIdle = async (root) => {
    const turn = turns.get(root)
    if (turn?.idle && turn.open.size === 0) await endTurn(root, "Stop")
  }

  const endCall = async (sessionID, callID, event, keys) => {
    const call = calls.get(callID)
    if (!calls.delete(callID)) return
    await send(await rootOf(sessionID), event, { ...call, ...keys })
    turns.get(sessionID)?.open.delete(callID)
    await endTurnIfIdle(sessionID)
  }

  const partUpdated = async ({ part }) => {
    if (copies.has(part.messageID)) return
    const root = await rootOf(part.sessionID)
    if (part.type === "step-finish") {
      const turn = turnOf(root)
      turn.steps.set(part.id, part)
      if (root === part.sessionID) turn.failed = false // The model answered, so any earlier error has passed.
    } else if (part.type === "text" && part.time?.end && !part.synthetic && !summaries.has(part.messageID) && root === part.sessionID) {
      turnOf(root).messages.set(part.id, { text: part.text, at: part.time.start })
    } else if (part.type === "tool" && part.state.status === "error") {
      // A call that fails or is refused has no tool.execute.after.
      await endCall(part.sessionID, part.callID, "PostToolUseFailure", { error: part.state.error })
    }
  }

  const handlers = {
    "session.created": async ({ info }) => {
      begun.set(info.id, info.time?.created)
      roots.set(info.id, info.parentID ? await rootOf(info.parentID) : info.id)
    },
    "message.updated": ({ info }) => {
      if (info.time?.created < begun.get(info.sessionID)) copies.add(info.id)
      if (info.summary === true) summaries.add(info.id)
    },
    "session.error": ({ sessionID }) => turns.has(sessionID) && (turns.get(sessionID).failed = true),
    "session.idle": async ({ sessionID }) => {
      if (turns.has(sessionID)) turns.get(sessionID).idle = true
      await endTurnIfIdle(sessionID)
    },
    "message.part.updated": partUpdated,
  }

  return {
    "chat.message": ({ sessionID }, { message, parts }) =>
      inOrder(async () => {
        if ((await rootOf(sessionID)) !== sessionID) return
        if (turns.get(sessionID)?.idle) await endTurn(sessionID, "Interrupt")
        const model = message.model && `${message.model.providerID}/${message.model.modelID}`
        const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
        const turn = turnOf(sessionID)
        turn.model = model
        turn.id ??= message.id
        await send(sessionID, "UserPromptSubmit", { prompt, model, turn_id: turn.id })
      }),
    "tool.execute.before": ({ sessionID, callID, tool }, { args }) =>
      inOrder(async () => {
        calls.set(callID, { tool_name: tool, tool_input: args, tool_use_id: callID })
        turns.get(sessionID)?.open.add(callID)
        await send(await rootOf(sessionID), "PreToolUse", calls.get(callID))
      }),
    "tool.execute.after": ({ sessionID, callID }, result) =>
      inOrder(() => endCall(sessionID, callID, "PostToolUse", { tool_response: result?.output ?? result?.content, exit_code: result?.metadata?.exit })),
    event: async ({ event }) => {
      if (Object.hasOwn(handlers, event.type)) await inOrder(() => handlers[event.type](event.properties))
    },
    dispose: () =>
      inOrder(async () => {
        for (const root of [...turns.keys()]) await endTurn(root, "Interrupt")
      }),
  }
}
