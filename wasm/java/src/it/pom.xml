<!-- A user's project, for the manual's snippets. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>plugin</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>
  <dependencies>
    <dependency>
      <groupId>dev.spawngate</groupId>
      <artifactId>spawngate</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>
</project>
