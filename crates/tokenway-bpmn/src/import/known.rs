//! What is known of the elements and attributes that are not read for themselves.

/// Engine extensions that change how or when an engine works, but not what the process does.
pub(super) const HARMLESS: &[&str] = &[
    "async",
    "asyncAfter",
    "asyncBefore",
    "asyncLeave",
    "exclusive",
    "jobPriority",
    "taskPriority",
    "priority",
    "priorityDefinition",
    "properties",
    "property",
    "modelerTemplate",
    "modelerTemplateIcon",
    "modelerTemplateVersion",
    "diagramRelationId",
    "versionTag",
    "historyTimeToLive",
    "isStartableInTasklist",
    "userTask",
    "userTaskForm",
    "followUpDate",
    "category",
    "formFieldValidation",
    "autoStoreVariables",
    "errorMessage",
    "failedJobRetryTimeCycle",
    "fallbackToDefaultTenant",
    "sameDeployment",
    "historyLevel",
    "includeInHistory",
    "asyncLeaveExclusive",
    "completeAsync",
    "jobCategory",
    "processInstanceName",
    "isEagerExecutionFetching",
    "enableEagerExecutionTreeFetching",
    "work-form-field-validation",
    "start-form-same-deployment",
    "task-candidates-type",
    "formKey",
    "formRef",
    "formDefinition",
    "formRefBinding",
    "formRefVersion",
];

/// Parts of the namespaces of tools that draw, document or simulate, and run nothing.
const MODELLERS: &[&str] = &[
    "omg.org/",
    "bpmn.io/",
    "camunda.org/schema/modeler",
    "operaton.org/schema/modeler",
    "flowable.org/design",
    "flowable.org/modeler",
    "activiti.com/modeler",
    "signavio.com",
    "softwareag.com/aris",
    "trisotech.com",
    "bpsim.org",
    "igrafx.com",
    "boc-group.com",
    "boc-eu.com",
    "itp-commerce.com",
    "bizagi.com",
    "sparxsystems.com",
    "visual-paradigm.com",
    "bpmn.sourceforge.net",
    "w4.eu/spec/BPMN/20110930/GRAPH",
    "purl.org/",
];

/// What only describes, in the namespaces of engines whose other extensions we do not read.
const HARMLESS_ELSEWHERE: &[(&str, &[&str])] = &[
    ("jboss.org/drools", &["metaData", "packageName", "version", "import"]),
    ("spiffworkflow.org", &["properties", "instructionsForEndUser", "unitTests"]),
];

/// The attributes and children that are read, or harmless, in the extension elements that are read.
pub(super) const KNOWN_PARTS: &[(&str, &[&str])] = &[
    ("in", &["source", "sourceExpression", "target", "variables", "local", "businessKey"]),
    ("out", &["source", "sourceExpression", "target", "variables", "local"]),
    ("inputOutput", &["inputParameter", "outputParameter"]),
    ("ioMapping", &["input", "output"]),
    ("input", &["source", "target"]),
    ("output", &["source", "target"]),
    ("taskDefinition", &["type", "retries"]),
    ("calledElement", &["processId", "propagateAllParentVariables", "propagateAllChildVariables", "bindingType"]),
    ("loopCharacteristics", &["inputCollection", "inputElement", "outputCollection", "outputElement"]),
    ("assignmentDefinition", &["assignee", "candidateUsers", "candidateGroups"]),
    ("taskSchedule", &["dueDate", "followUpDate"]),
    ("subscription", &["correlationKey"]),
    ("calledDecision", &["decisionId", "resultVariable", "bindingType"]),
    ("field", &["name", "stringValue", "string", "expression"]),
    ("formData", &["formField", "businessKey"]),
    ("formField", &["id", "label", "type", "defaultValue", "datePattern", "properties", "validation", "value"]),
];

/// BPMN's elements that hold code, on which an engine can say that the code is elsewhere, or more of when it applies.
pub(super) const CODE: &[&str] = &[
    "conditionExpression",
    "condition",
    "script",
    "timeDuration",
    "timeDate",
    "timeCycle",
    "loopCardinality",
    "loopCondition",
    "completionCondition",
];

pub(super) fn is_harmless_elsewhere(namespace: &str, name: &str) -> bool {
    MODELLERS.iter().any(|part| namespace.contains(part))
        || HARMLESS_ELSEWHERE.iter().any(|(part, names)| namespace.contains(part) && names.contains(&name))
}

/// BPMN's own elements that only describe.
pub(super) const DESCRIPTIVE: &[&str] = &[
    "textAnnotation",
    "association",
    "group",
    "dataObjectReference",
    "dataStoreReference",
    "dataStore",
    "ioSpecification",
    "dataInputAssociation",
    "dataOutputAssociation",
    "messageFlow",
    "conversation",
    "choreography",
    "interface",
    "import",
    "relationship",
    "auditing",
    "monitoring",
    "performer",
    "rendering",
    "participantMultiplicity",
];
