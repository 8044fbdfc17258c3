<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="lockstep.stress" tests="2" failures="1" errors="0">
    <properties>
      <property name="seed" value="1"></property>
      <property name="commit" value="ce75a6138ac5cca301a539794209e36a74dee2b6-dirty"></property>
      <property name="verdict" value="violated"></property>
    </properties>
    <testcase name="handoff" classname="lockstep.stress">
      <failure message="live: deadlock (suite handoff, 18 failing cases; shrunk to 1 operation)">live: deadlock (suite handoff, 18 failing cases; shrunk to 1 operation)&#xA;no thread can run&#xA;lockstep replay cases/handoff-live-0d53ff53.json --fault lost-wakeup&#xA;&#xA;live: lost wake-up (suite handoff, 8 failing cases; shrunk to 2 operations)&#xA;producer&#39;s wait would time out although its condition holds&#xA;lockstep replay cases/handoff-live-53095771.json --fault lost-wakeup&#xA;&#xA;</failure>
      <system-out>68 cases, 968 schedules, goals missed: []</system-out>
    </testcase>
    <testcase name="campaign is complete" classname="lockstep.stress"></testcase>
  </testsuite>
</testsuites>
