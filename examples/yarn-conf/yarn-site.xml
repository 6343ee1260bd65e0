<?xml version="1.0"?>
<!-- Preemption is on, with Hadoop's defaults. -->
<configuration>
  <property>
    <name>yarn.resourcemanager.scheduler.monitor.enable</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.resource-types</name>
    <value>yarn.io/gpu</value>
  </property>
</configuration>
