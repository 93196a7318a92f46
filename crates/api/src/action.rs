//! What an event can be about, and what can happen to it.

keyword! {
    pub enum SubjectType { Workspace, Member, Project, Machine, Agent, Issue, Comment, Task, User, Token, Invitation, Label, Property, Status, View, Attachment, Subscriber, Inbox, Skill, McpServer, Runtime, Profile }
}

keyword! {
    pub enum Action {
        Created,
        Updated,
        Deleted,
        StatusChanged,
        PriorityChanged,
        AssigneeChanged,
        TitleChanged,
        DescriptionUpdated,
        StartDateChanged,
        DueDateChanged,
        ProjectChanged,
        TaskCompleted,
        TaskFailed,
        TaskCancelled,
        BranchPushed,
        SecretsRead, SecretsChanged, AccessChanged, Restored, Archived, ParentChanged, StageChanged, LabelAdded, LabelRemoved, PropertyChanged, MetadataChanged, ModelChanged, Resolved, Unresolved, Reacted, SignedIn, SignInFailed, SignedOut, PasswordChanged, AccessReset, RoleChanged, Joined, Left, Removed, Revoked, KeyRotated,
    }
}
