AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Vouchflow runs declarative AI workflows and shows its evidence.

Parameters:
  AuthTokens:
    Type: String
    Description: The first admin, as the name:role:hash entry that `vouchflow token create` prints.
    AllowedPattern: "[A-Za-z0-9._@-]+:(user|admin):[0-9a-f]{64}(,[A-Za-z0-9._@-]+:(user|admin):[0-9a-f]{64})*"
    ConstraintDescription: must be name:role:hash entries, separated by commas, and never the token itself
    MaxLength: 2000
    NoEcho: true
  AppEnv:
    Type: String
    Description: Production refuses the mock provider, and `*` in CORS_ORIGINS.
    AllowedValues: [production, development]
    Default: production
  Architecture:
    Type: String
    Description: Build with the same value in LAYER_ARCHITECTURE.
    AllowedValues: [arm64, x86_64]
    Default: arm64
  AlarmEmail:
    Type: String
    Description: Where alarms are sent. Leave it empty to subscribe to the topic yourself.
    Default: ""
  ApiRequestsPerSecond:
    Type: Number
    Description: What API Gateway lets through from all callers together. It bounds what a flood can cost.
    MinValue: 1
    Default: 50
  ApiBurst:
    Type: Number
    Description: How many requests it lets through at once.
    MinValue: 1
    Default: 200
  LogRetentionDays:
    Type: Number
    Description: How long the logs are kept.
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]
    Default: 30
  SettingsRefreshSeconds:
    Type: Number
    Description: How long a function uses the settings that it read from the secret.
    MinValue: 1
    MaxValue: 300
    Default: 240

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

# The functions and the state machine refer to each other, so some ARNs are spelled out from fixed names.
Globals:
  Function:
    Runtime: python3.13
    Handler: handler.handle
    Architectures: [!Ref Architecture]
    Layers: [!Ref CoreLayer]
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
    Environment:
      Variables:
        APP_ENV: !Ref AppEnv
        AUTH_TOKENS: !Ref AuthTokens
        STACK_NAME: !Ref AWS::StackName
        STACK_TABLE: !Ref Table
        STACK_BUCKET: !Ref Bucket
        STACK_SECRET: !Ref SettingsSecret
        STACK_SECRET_SECONDS: !Ref SettingsRefreshSeconds
        STACK_STATE_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}
        STACK_EVENTS_FUNCTION: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-events
        STACK_SCHEDULE_GROUP: !Ref ScheduleGroup
        STACK_SCHEDULER_ROLE: !GetAtt SchedulerRole.Arn

Resources:
  # Storage

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expiresAt, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      # A browser comes here only with a presigned URL, which is the credential whatever the page's origin.
      CorsConfiguration:
        CorsRules:
          - {AllowedOrigins: ["*"], AllowedMethods: [GET, PUT], AllowedHeaders: ["*"], MaxAge: 3600}

  SettingsSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Vouchflow's provider keys and other settings, as one JSON object.
      # Never change this: a deploy would write it over the keys that a stack holds.
      SecretString: "{}"

  # Permissions. SAM gives each function a role of its own, with the policies that it lists.

  EnginePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What it takes to move an execution on. Any function may be the one that ends a step.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:BatchGetItem
              - dynamodb:ConditionCheckItem
              - dynamodb:DeleteItem
              - dynamodb:GetItem
              - dynamodb:PutItem
              - dynamodb:Query
              - dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/*
          - Effect: Allow
            Action: s3:PutObject
            Resource:
              - !Sub ${Bucket.Arn}/executions/*
              - !Sub ${Bucket.Arn}/files/*
          # Whoever first reads an upload moves it.
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: !Sub ${Bucket.Arn}/uploads/*
          # Without this, S3 answers a missing key with "access denied".
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !GetAtt SettingsSecret.Id
          # This action has no resource. It needs a task token, and those are in the table.
          - Effect: Allow
            Action: states:SendTaskSuccess
            Resource: "*"
          - Effect: Allow
            Action: states:StopExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-events

  ServicePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What it takes to start executions, keep schedules and remove files.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: states:StartExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: !Sub ${Bucket.Arn}/*
          - Effect: Allow
            Action: [scheduler:CreateSchedule, scheduler:DeleteSchedule, scheduler:UpdateSchedule]
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${ScheduleGroup}/*
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt SchedulerRole.Arn
            Condition:
              StringEquals: {iam:PassedToService: scheduler.amazonaws.com}

  # Functions

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile

  # One group for every function, so that one query follows an execution through all of them.
  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      CodeUri: functions/api
      MemorySize: 1024
      Timeout: 30
      Policies:
        - !Ref EnginePolicy
        - !Ref ServicePolicy
        # An upload's presigned URL has the rights of the role that signed it.
        - Statement:
            - Effect: Allow
              Action: s3:PutObject
              Resource:
                - !Sub ${Bucket.Arn}/uploads/*
                - !Sub ${Bucket.Arn}/workflows/*

  ControlFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-control
      CodeUri: functions/control
      MemorySize: 1024
      Timeout: 120
      Policies:
        - !Ref EnginePolicy
        # A start that is refused after its input was stored removes that input.
        - Statement:
            - Effect: Allow
              Action: s3:DeleteObject
              Resource: !Sub ${Bucket.Arn}/executions/*

  EventsFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-events
      CodeUri: functions/events
      MemorySize: 512
      Timeout: 300
      # A long purge goes on by invoking this function again, until nothing is left.
      RecursiveLoop: Allow
      Policies:
        - !Ref EnginePolicy
        - !Ref ServicePolicy
        - Statement:
            - Effect: Allow
              Action: states:DescribeExecution
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}:*
      Events:
        Sweep:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
            Input: '{"sweep": true}'
        RunEnded:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                stateMachineArn: [!Ref StateMachine]
                status: [ABORTED, FAILED, TIMED_OUT]
        RunRedriven:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                stateMachineArn: [!Ref StateMachine]
                status: [RUNNING]
                redriveCount: [{numeric: [">", 0]}]

  # One function for each capability. Each has time for the longest step, which is 14 minutes.

  LlmGenerateFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-llm-generate
      CodeUri: functions/capability
      MemorySize: 1024
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  LlmExtractFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-llm-extract
      CodeUri: functions/capability
      MemorySize: 1024
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  LlmDecideFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-llm-decide
      CodeUri: functions/capability
      MemorySize: 1024
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  WebSearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-web-search
      CodeUri: functions/capability
      MemorySize: 512
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  WebExtractFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-web-extract
      CodeUri: functions/capability
      MemorySize: 512
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  TextEmbedFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-text-embed
      CodeUri: functions/capability
      MemorySize: 512
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  TextRerankFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-text-rerank
      CodeUri: functions/capability
      MemorySize: 512
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  GithubRepoFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-github-repo
      CodeUri: functions/capability
      MemorySize: 512
      Timeout: 900
      Policies: [!Ref EnginePolicy]

  # The state machine

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Ref AWS::StackName
      DefinitionUri: statemachines/execution.asl.json
      DefinitionSubstitutions:
        Table: !Ref Table
        ControlFunction: !GetAtt ControlFunction.Arn
        LlmGenerateFunction: !GetAtt LlmGenerateFunction.Arn
        LlmExtractFunction: !GetAtt LlmExtractFunction.Arn
        LlmDecideFunction: !GetAtt LlmDecideFunction.Arn
        WebSearchFunction: !GetAtt WebSearchFunction.Arn
        WebExtractFunction: !GetAtt WebExtractFunction.Arn
        TextEmbedFunction: !GetAtt TextEmbedFunction.Arn
        TextRerankFunction: !GetAtt TextRerankFunction.Arn
        GithubRepoFunction: !GetAtt GithubRepoFunction.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt ControlFunction.Arn
                - !GetAtt LlmGenerateFunction.Arn
                - !GetAtt LlmExtractFunction.Arn
                - !GetAtt LlmDecideFunction.Arn
                - !GetAtt WebSearchFunction.Arn
                - !GetAtt WebExtractFunction.Arn
                - !GetAtt TextEmbedFunction.Arn
                - !GetAtt TextRerankFunction.Arn
                - !GetAtt GithubRepoFunction.Arn
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike: {dynamodb:LeadingKeys: ["turns:*"]}

  # Schedules

  ScheduleGroup:
    Type: AWS::Scheduler::ScheduleGroup
    Properties:
      Name: !Ref AWS::StackName

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: scheduler.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
      Policies:
        - PolicyName: Tick
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-events

  # The API and the console

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: $default
      Target: !Sub integrations/${ApiIntegration}

  ApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref ApiRequestsPerSecond
        ThrottlingBurstLimit: !Ref ApiBurst

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  # Alarms

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered five or more requests with a server error in five minutes.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ExecutionsFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An execution failed, or a start on the state machine was refused.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref StateMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  FunctionFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function raised an error, or a step failed because its function kept crashing.
      Namespace: Vouchflow
      MetricName: FunctionFailures
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has finished for 15 minutes, so lost work and webhooks are not being retried.
      Namespace: Vouchflow
      MetricName: Sweeps
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  ThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda is throttling this account. Raise its concurrency quota, or run less at once.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 20
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  Url:
    Description: The API and the console. Give it to the command line as VOUCHFLOW_URL.
    Value: !GetAtt Api.ApiEndpoint
  SettingsSecret:
    Description: Provider keys and other settings. `vouchflow setup --stack` writes here.
    Value: !Ref SettingsSecret
  StateMachine:
    Value: !Ref StateMachine
  Table:
    Value: !Ref Table
  Bucket:
    Value: !Ref Bucket
  LogGroup:
    Value: !Ref FunctionLogs
  AlarmTopic:
    Value: !Ref AlarmTopic
