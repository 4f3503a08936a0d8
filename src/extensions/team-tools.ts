// The tools that a running team gives each of its agents, and the controller's operation behind each.

export const teamToolOperations = {
  task_claim: "task.claim",
  task_close: "task.close",
  task_release: "task.release",
  task_create: "task.create",
  task_update: "task.update",
  task_show: "task.show",
  task_list: "task.list",
  mail_inbox: "mail.inbox",
  mail_read: "mail.read",
  mail_send: "mail.send",
  mail_reply: "mail.reply",
  sling: "sling",
  escalate: "escalate",
} as const;

export type TeamToolName = keyof typeof teamToolOperations;

export const teamToolNames = Object.keys(teamToolOperations) as readonly TeamToolName[];
